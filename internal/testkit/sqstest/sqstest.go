// Package sqstest is one SQS queue on loopback, speaking as much of the JSON protocol as a consumer needs.
package sqstest

import (
	"crypto/md5"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

// hiddenFor stands in for the visibility timeout, which tests cannot wait out.
const hiddenFor = 200 * time.Millisecond

// Queue holds messages until they are deleted.
type Queue struct {
	URL string

	mu         sync.Mutex
	messages   []*message
	deliveries int
	denials    int
}

type message struct {
	ID      string `json:"MessageId"`
	Body    string `json:"Body"`
	Digest  string `json:"MD5OfBody"`
	Receipt string `json:"ReceiptHandle"`
	shownAt time.Time
}

type request struct {
	Queue   string `json:"QueueUrl"`
	Most    int    `json:"MaxNumberOfMessages"`
	Entries []struct {
		Receipt string `json:"ReceiptHandle"`
	} `json:"Entries"`
}

// Start serves a queue until the test ends.
func Start(tb testing.TB) *Queue {
	tb.Helper()
	q := &Queue{}
	server := httptest.NewUnstartedServer(http.HandlerFunc(q.serve))
	q.URL = "http://" + server.Listener.Addr().String() + "/111111111111/plans"
	server.Start()
	tb.Cleanup(server.Close)
	return q
}

// Send adds a message.
func (q *Queue) Send(body string) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.messages = append(q.messages, &message{ID: rand.Text(), Body: body, Digest: fmt.Sprintf("%x", md5.Sum([]byte(body)))})
}

// Deny refuses the next n requests.
func (q *Queue) Deny(n int) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.denials = n
}

// Counts returns how many messages are not deleted, and how many deliveries there have been.
func (q *Queue) Counts() (held, deliveries int) {
	q.mu.Lock()
	defer q.mu.Unlock()
	return len(q.messages), q.deliveries
}

func (q *Queue) serve(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", "application/x-amz-json-1.0")
	var in request
	if json.NewDecoder(r.Body).Decode(&in) != nil || in.Queue != q.URL || !strings.Contains(r.Header.Get("Authorization"), "/sqs/aws4_request") || q.denied() {
		http.Error(w, `{"__type":"com.amazon.coral.service#AccessDeniedException","message":"denied"}`, http.StatusForbidden)
		return
	}
	switch r.Header.Get("X-Amz-Target") {
	case "AmazonSQS.ReceiveMessage":
		batch := q.receive(in.Most)
		if len(batch) == 0 {
			time.Sleep(hiddenFor / 4)
		}
		_ = json.NewEncoder(w).Encode(map[string][]message{"Messages": batch})
	case "AmazonSQS.DeleteMessageBatch":
		q.delete(in)
		_, _ = fmt.Fprint(w, `{"Successful":[],"Failed":[]}`)
	default:
		http.Error(w, `{"__type":"com.amazon.coral.service#UnknownOperationException"}`, http.StatusBadRequest)
	}
}

func (q *Queue) denied() bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.denials--
	return q.denials >= 0
}

func (q *Queue) receive(most int) []message {
	q.mu.Lock()
	defer q.mu.Unlock()
	batch := []message{}
	for _, m := range q.messages {
		if len(batch) < most && time.Now().After(m.shownAt) {
			m.Receipt, m.shownAt = rand.Text(), time.Now().Add(hiddenFor)
			batch = append(batch, *m)
		}
	}
	q.deliveries += len(batch)
	return batch
}

func (q *Queue) delete(in request) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for _, entry := range in.Entries {
		q.messages = slices.DeleteFunc(q.messages, func(m *message) bool { return m.Receipt == entry.Receipt })
	}
}

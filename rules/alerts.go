package rules

import (
	"errors"
	"net/url"
	"slices"
	"strings"
	"unicode"

	"github.com/driftline-dev/driftline/drift"
)

// Event is something that happens to a workspace and can raise an alert.
type Event string

// The events.
const (
	EventOpened   Event = "opened"   // episodes opened
	EventResolved Event = "resolved" // episodes resolved
	EventFailing  Event = "failing"  // scans began to fail
	EventStale    Event = "stale"    // scans stopped coming
)

// Route is an entry of the alerts section. Exactly one of Slack, Webhook and NATS is set.
type Route struct {
	Name    string
	Slack   *Endpoint
	Webhook *Webhook
	NATS    *NATS

	workspace   workspacePatterns
	labels      map[string]string
	minSeverity drift.Severity
	on          []Event
}

// Endpoint is an HTTP address, given either in the file or by naming an environment variable.
// The address may itself be a secret.
type Endpoint struct {
	URL    string
	URLEnv string
}

// Webhook is a receiver of JSON alerts.
type Webhook struct {
	Endpoint
	// SecretEnv names the environment variable that holds the signing key, or is empty.
	SecretEnv string
}

// NATS is a subject to publish alerts on.
type NATS struct {
	Subject string
}

// Routes returns the alert routes in file order. The caller must not change their targets.
func (s *Set) Routes() []Route { return slices.Clone(s.routes) }

// Matches reports whether the route wants an event of a workspace that has those labels.
// Severity is the episode's; it is not read for [EventFailing] and [EventStale].
func (r Route) Matches(event Event, workspace string, labels map[string]string, severity drift.Severity) bool {
	for name, want := range r.labels {
		if labels[name] != want {
			return false
		}
	}
	graded := event == EventOpened || event == EventResolved
	return allows(r.on, event) && r.workspace.selects(workspace) && (!graded || severity.Rank() >= r.minSeverity.Rank())
}

func (s *Set) readAlerts(section value) {
	names := nameLines{}
	for _, item := range section.mappings() {
		var r Route
		present := item.read(fields{
			"name":         func(v value) { r.Name = names.claim(v) },
			"workspace":    func(v value) { r.workspace = selector(v, pattern(compileWorkspace)) },
			"labels":       func(v value) { r.labels = v.labels() },
			"min_severity": func(v value) { r.minSeverity = one(v, choice(drift.Severities())) },
			"on": func(v value) {
				r.on = selector(v, choice([]Event{EventOpened, EventResolved, EventFailing, EventStale}))
			},
			"slack":   func(v value) { r.Slack = new(v.endpoint(fields{})) },
			"webhook": func(v value) { r.Webhook = v.webhook() },
			"nats":    func(v value) { r.NATS = v.nats() },
		})
		item.require(present, "name")
		item.requireOne(present, "slack", "webhook", "nats")
		s.routes = append(s.routes, r)
	}
}

func (v value) requireOne(present keySet, keys ...string) {
	if given := slices.DeleteFunc(slices.Clone(keys), func(key string) bool { return !present[key] }); len(given) != 1 {
		v.fail("needs exactly one of %s, and has %d", strings.Join(keys, ", "), len(given))
	}
}

func (v value) endpoint(readers fields) (e Endpoint) {
	readers["url"] = func(v value) { e.URL = one(v, parseURL) }
	readers["url_env"] = func(v value) { e.URLEnv = one(v, parseEnvName) }
	v.requireOne(v.read(readers), "url", "url_env")
	return e
}

func (v value) webhook() *Webhook {
	hook := &Webhook{}
	hook.Endpoint = v.endpoint(fields{"secret_env": func(v value) { hook.SecretEnv = one(v, parseEnvName) }})
	return hook
}

func (v value) nats() *NATS {
	target := &NATS{}
	v.require(v.read(fields{"subject": func(v value) { target.Subject = one(v, parseSubject) }}), "subject")
	return target
}

// parseURL and parseEnvName quote nothing, since what stands there may be the secret itself.
func parseURL(text string) (string, error) {
	if u, err := url.Parse(text); err != nil || u.Hostname() == "" || u.Scheme != "https" && u.Scheme != "http" {
		return "", errors.New("expected an address that starts with https:// or http://; url_env reads one from the environment")
	}
	return text, nil
}

func parseEnvName(text string) (string, error) {
	for i, c := range text {
		if c > unicode.MaxASCII || c != '_' && !unicode.IsLetter(c) && (i == 0 || !unicode.IsDigit(c)) {
			return "", errors.New("expected the name of an environment variable, such as DRIFT_HOOK, with no $")
		}
	}
	return text, nil
}

func parseSubject(text string) (string, error) {
	for token := range strings.SplitSeq(text, ".") {
		if token == "" || strings.ContainsAny(token, "*>") || strings.ContainsFunc(token, unicode.IsSpace) {
			return "", errors.New("expected a subject such as alerts.drift, with no spaces or wildcards")
		}
	}
	return text, nil
}

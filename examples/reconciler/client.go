package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"

	"github.com/driftline-dev/driftline/recon/converge"
)

// client is the part that you write: four calls to your API.
type client struct{ baseURL string }

func (c client) Get(ctx context.Context, id string) (*Database, error) {
	body, err := c.call(ctx, http.MethodGet, id, nil)
	if err != nil {
		return nil, err
	}
	database := new(Database)
	return database, json.Unmarshal(body, database)
}

func (c client) Create(ctx context.Context, id string, desired *Database) (string, error) {
	_, err := c.call(ctx, http.MethodPut, id, desired)
	return id, err
}

func (c client) Update(ctx context.Context, id string, next, _ *Database) error {
	_, err := c.call(ctx, http.MethodPut, id, next)
	return err
}

func (c client) Delete(ctx context.Context, id string) error {
	_, err := c.call(ctx, http.MethodDelete, id, nil)
	return err
}

func (c client) call(ctx context.Context, method, id string, database *Database) ([]byte, error) {
	var body bytes.Buffer
	if database != nil {
		if err := json.NewEncoder(&body).Encode(database); err != nil {
			return nil, err
		}
	}
	request, err := http.NewRequestWithContext(ctx, method, c.baseURL+"/databases/"+url.PathEscape(id), &body)
	if err != nil {
		return nil, err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	switch response.StatusCode {
	case http.StatusOK:
		return io.ReadAll(response.Body)
	case http.StatusNotFound:
		return nil, converge.ErrNotFound
	case http.StatusConflict, http.StatusTooManyRequests:
		return nil, fmt.Errorf("%s: %w", response.Status, converge.ErrRetry)
	default:
		return nil, fmt.Errorf("the API answered %s", response.Status)
	}
}

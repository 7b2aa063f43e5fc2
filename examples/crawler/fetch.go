package main

import (
	"context"
	"errors"
	"io"
	"net/http"
	"time"

	"github.com/topoc-dev/topoc/runtime/topo"
)

const (
	maxInFlight  = 50 // for each task
	maxBodyBytes = 1 << 20
	fetchTimeout = 10 * time.Second
)

type response struct {
	code   int
	header http.Header
	body   []byte
}

func (a *app) NewFetch(t *FetchTask) (FetchBolt, error) {
	requests := topo.NewAsync[response](t.Task, maxInFlight)
	return FetchFunc(func(_ context.Context, l Link) error {
		requests.Go(
			func(ctx context.Context) (response, error) { return a.get(ctx, l.URL) },
			func(_ context.Context, r response) error {
				switch {
				case r.code >= http.StatusBadRequest:
					t.Out.Status.Emit(Status{URL: l.URL, Outcome: OutcomeMissing, Reason: http.StatusText(r.code)})
				case r.code >= http.StatusMultipleChoices:
					t.Out.Status.Emit(Status{URL: l.URL, Outcome: OutcomeRedirected, Links: resolve(l.URL, r.header["Location"])})
				default:
					t.Out.Page.Emit(Page{URL: l.URL, Header: r.header, Body: r.body})
				}
				return nil
			})
		return nil
	}), nil
}

// get returns an error only where another try may help. It follows no redirect,
// since the frontier must judge where that leads.
func (a *app) get(ctx context.Context, url string) (response, error) {
	ctx, cancel := context.WithTimeout(ctx, fetchTimeout)
	defer cancel()
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return response{}, err
	}
	resp, err := a.transport.RoundTrip(req)
	if err != nil {
		return response{}, err
	}
	defer func() { _ = resp.Body.Close() }()
	if resp.StatusCode >= http.StatusInternalServerError {
		return response{}, errors.New(resp.Status)
	}
	body, err := io.ReadAll(io.LimitReader(resp.Body, maxBodyBytes))
	return response{code: resp.StatusCode, header: resp.Header, body: body}, err
}

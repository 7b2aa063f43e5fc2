package webhook_test

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/topoc-dev/topoc/runtime/connect/record"
	"github.com/topoc-dev/topoc/runtime/connect/webhook"
	"github.com/topoc-dev/topoc/runtime/internal/e2e/till"
	"github.com/topoc-dev/topoc/runtime/topo"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func TestAGoStructIsPosted(t *testing.T) {
	var body []byte
	codec := must(record.NewJSON[till.Sale](record.Options{}))
	for _, sale := range till.Samples() {
		body = must(codec.Append(body, &sale))
	}
	hook := must(webhook.NewHandler[till.Sale]())
	server := httptest.NewServer(hook)
	defer server.Close()
	post := func(body []byte, status int, words string) {
		answer, err := server.Client().Post(server.URL, "application/json", bytes.NewReader(body))
		if err != nil {
			t.Error(err)
			return
		}
		defer func() { _ = answer.Body.Close() }()
		if text, _ := io.ReadAll(answer.Body); answer.StatusCode != status || !strings.Contains(string(text), words) {
			t.Errorf("got %d %q, want %d %q", answer.StatusCode, text, status, words)
		}
	}

	ctx, stop := context.WithCancel(t.Context())
	got, err := till.Read(ctx, func(task *till.SalesTask) (topo.Spout, error) {
		spout, err := hook.Spout(task.Task, task.Out.Sale)
		go func() {
			defer stop()
			post(bytes.Replace(body, []byte(`"1.05"`), []byte(`"cheap"`), 1), http.StatusBadRequest, "field lines[0].unit_price")
			post(body, http.StatusOK, "accepted 2")
		}()
		return spout, err
	})
	<-ctx.Done()
	if diff := till.Diff(till.AfterJSON(), got); diff != "" || err != nil {
		t.Errorf("%v\n%s", err, diff)
	}
}

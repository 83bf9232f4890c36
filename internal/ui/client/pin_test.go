package client

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/duly-scheduler/duly/internal/spec"
	"github.com/duly-scheduler/duly/internal/ui/api"
	duly "github.com/duly-scheduler/duly/internal/ui/server"
)

// clientOf returns a client of a stand-in for the daemon, which serves one request at a time.
func clientOf(t *testing.T, serve http.HandlerFunc) *Client {
	var turn sync.Mutex
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		turn.Lock()
		defer turn.Unlock()
		serve(w, r)
	}))
	t.Cleanup(server.Close)
	return New(func(ctx context.Context) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, "tcp", server.Listener.Addr().String())
	})
}

func errorOf[T any](_ T, err error) error { return err }

func TestAChangeByNameThatIsCutOffHitsTheSameJob(t *testing.T) {
	ctx, name := t.Context(), spec.Ref{Name: "nightly"}
	for want, change := range map[string]func(*Client) error{
		"/v1/jobs/7/cancel":   func(c *Client) error { return errorOf(c.Cancel(ctx, name)) },
		"/v1/jobs/7":          func(c *Client) error { return errorOf(c.Amend(ctx, name, api.Amendment{})) },
		"/v1/jobs/7.2/move":   func(c *Client) error { return errorOf(c.Move(ctx, spec.Ref{Name: name.Name, Task: 2}, "lab")) },
		"/v1/series/7/pause":  func(c *Client) error { return errorOf(c.PauseSeries(ctx, name)) },
		"/v1/series/7/resume": func(c *Client) error { return errorOf(c.ResumeSeries(ctx, name)) },
	} {
		changes := make(chan string, 2)
		named := 7 // the first change passes the name on, and its answer is lost
		err := change(clientOf(t, func(w http.ResponseWriter, r *http.Request) {
			answer := fmt.Sprintf(`{"id": %d, "name": "nightly"}`, named)
			if r.URL.Path == "/v1/series" {
				answer = "[" + answer + "]"
			}
			if r.Method != http.MethodGet {
				changes <- r.URL.Path
				named++
			}
			if named == 8 {
				panic(http.ErrAbortHandler)
			}
			fmt.Fprint(w, answer)
		}))
		if err != nil {
			t.Fatal(err)
		}
		if got := []string{<-changes, <-changes}; !slices.Equal(got, []string{want, want}) {
			t.Errorf("the changes went to %q, want %s twice", got, want)
		}
	}
}

func TestAClientStaysWithItsStore(t *testing.T) {
	store := "first"
	client := clientOf(t, func(w http.ResponseWriter, r *http.Request) {
		if duly.AdmitStore(w, r, store) {
			fmt.Fprint(w, `{"id": 7}`)
		}
		store = "second"
	})
	_, err := client.Cancel(t.Context(), spec.Ref{Name: "nightly"})
	if err == nil || !strings.Contains(err.Error(), "replaced or restored") {
		t.Errorf("cancelling in another store gives %v", err)
	}
}

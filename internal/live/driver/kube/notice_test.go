package kube

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"github.com/duly-scheduler/duly/internal/live/driver"
	"github.com/duly-scheduler/duly/internal/live/home"
	"github.com/duly-scheduler/duly/internal/spec"
)

func TestOnlyLapsedCredentialsNeedAPerson(t *testing.T) {
	for code, want := range map[int]bool{http.StatusUnauthorized: true, http.StatusServiceUnavailable: false} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(code) }))
		t.Cleanup(server.Close)
		h := home.At(t.TempDir())
		config := fmt.Appendf(nil, "current-context: a\ncontexts: [{name: a, context: {cluster: b}}]\nclusters: [{name: b, cluster: {server: %q}}]", server.URL)
		check(t, os.WriteFile(filepath.Join(h.Config, "config"), config, 0o600))
		d, err := NewClusters(t.Context(), h, driver.Program{}).Driver(spec.Site{Options: spec.Options{kubeconfigKey: {"config"}, imageKey: {"debian"}}})
		check(t, err)
		if _, err := d.Capacity(t.Context()); err == nil || errors.Is(err, driver.ErrNeedsPerson) != want {
			t.Errorf("the answer %d gives %v", code, err)
		}
	}
}

package spec_test

import (
	"strings"
	"testing"

	"github.com/duly-scheduler/duly/internal/spec"
)

func TestParseRecipient(t *testing.T) {
	for given, webhook := range map[string]bool{
		" https://hooks.example.org/T0/sesame\n": true, "HTTP://[::1]:80/sesame": true,
		"./alert.sh": false, "curl -d @- https://example.org/sesame": false, "tools.d/alert": false,
	} {
		if r, err := spec.ParseRecipient(given); err != nil || r.IsWebhook() != webhook || string(r) != strings.TrimSpace(given) {
			t.Errorf("%q gives %q, %v", given, r, err)
		}
	}
	for _, given := range []string{
		" ", "https:/example.org/sesame", "https:///sesame", "ftp://example.org/sesame", "https://example.org/%zz/sesame",
		"hooks.example.org/sesame", "sesame@example.org", "sesame\xff", strings.Repeat("sesame", 2000),
	} {
		if _, err := spec.ParseRecipient(given); err == nil || strings.Contains(err.Error(), "sesame") {
			t.Errorf("%.40q gives the error %v", given, err)
		}
	}
}

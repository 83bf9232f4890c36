package config

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestListen(t *testing.T) {
	const pair = "\ntls_cert = 'c.pem'\ntls_key = 'k.pem'"
	for file, want := range map[string]string{
		`listen = 7878`:                     "{127.0.0.1:7878  }",
		`listen = "7878"`:                   "{127.0.0.1:7878  }",
		`listen = "localhost:7878"`:         "{localhost:7878  }",
		`listen = "[::1]:7878"`:             "{[::1]:7878  }",
		`listen = ":7878"` + pair:           "{:7878 c.pem k.pem}",
		`listen = ":7878"`:                  "needs TLS",
		`listen = "0.0.0.0:7878"`:           "needs TLS",
		`listen = "localhost.example:7878"`: "needs TLS",
		`listen = "localhost"`:              "write a port",
		`listen = 70000`:                    "write a port",
		`listen = true`:                     "write a port",
		`listen = "http://localhost:7878"`:  "write a port",
		"listen = 7878\ntls_cert = 'c.pem'": "set both",
	} {
		path := filepath.Join(t.TempDir(), "duly.toml")
		if err := os.WriteFile(path, []byte(file), 0o600); err != nil {
			t.Fatal(err)
		}
		settings, err := LoadSettings(path, nil)
		if got := fmt.Sprint(settings.Listen, err); !strings.Contains(got, want) {
			t.Errorf("%s gives %s, want %s", file, got, want)
		}
	}
}

package config

import (
	"github.com/duly-scheduler/duly/internal/input/textfile"
	"github.com/duly-scheduler/duly/internal/input/tomlfile"
	"github.com/duly-scheduler/duly/internal/sched/model"
	"github.com/duly-scheduler/duly/internal/spec"
)

// Settings is duly.toml, with defaults filled in.
type Settings struct {
	Policy     string            // "duly" unless set
	Confidence float64           // 0.95 unless set
	SaveWithin model.Duration    // how long a task has to make a checkpoint; a minute unless set
	Notify     spec.Recipient    // of notices about sites, and about jobs that name none
	NotifyOn   []spec.NoticeKind // that it gets; all unless set
	Keep       Retention
	Listen     Listen
}

// LoadSettings reads a duly.toml, whose policy must be one of policies. No file
// means the defaults.
func LoadSettings(path string, policies []string) (Settings, error) {
	file, err := openConfig(path)
	if err != nil {
		return Settings{}, err
	}
	defer file.Close()
	lines := textfile.NewReader(path, file, MaxConfigFile)
	root, err := tomlfile.Read(lines)
	if err != nil {
		return Settings{}, err
	}
	settings := Settings{Policy: "duly", Confidence: 0.95, SaveWithin: model.Minute, NotifyOn: spec.AllNoticeKinds()}
	given, err := root.Decode(lines, "", map[string]tomlfile.Setter{
		"policy":      tomlfile.Into(&settings.Policy, tomlfile.OneOf[string](policies)),
		"confidence":  tomlfile.Into(&settings.Confidence, tomlfile.Value.Confidence),
		"save_within": tomlfile.Into(&settings.SaveWithin, tomlfile.Value.Duration),
		"notify":      tomlfile.Into(&settings.Notify, readRecipient),
		"notify_on":   tomlfile.Into(&settings.NotifyOn, readNoticeKinds),

		"keep_jobs":        tomlfile.Into(&settings.Keep.Jobs, readRetention),
		"keep_logs":        tomlfile.Into(&settings.Keep.Logs, readRetention),
		"keep_checkpoints": tomlfile.Into(&settings.Keep.Checkpoints, readRetention),
		"keep_remote":      tomlfile.Into(&settings.Keep.Remote, readRetention),
		"listen":           tomlfile.Into(&settings.Listen.Address, readAddress),
		"tls_cert":         tomlfile.Into(&settings.Listen.Cert, tomlfile.Value.Text),
		"tls_key":          tomlfile.Into(&settings.Listen.Key, tomlfile.Value.Text),
	})
	if err != nil {
		return Settings{}, err
	}
	if err := settings.Listen.check(); err != nil {
		return Settings{}, lines.Errorf(max(given["listen"], given["tls_cert"], given["tls_key"]), "%w", err)
	}
	return settings, nil
}

func readRecipient(v tomlfile.Value) (spec.Recipient, error) {
	if s, ok := v.Raw.(string); ok {
		return spec.ParseRecipient(s)
	}
	return "", v.Want("a command or a URL in quotes")
}

func readNoticeKinds(v tomlfile.Value) ([]spec.NoticeKind, error) {
	words, err := v.Labels()
	if err != nil {
		return nil, err
	}
	var names []string
	for _, kind := range spec.AllNoticeKinds() {
		names = append(names, string(kind))
	}
	kinds := make([]spec.NoticeKind, len(words))
	for i, word := range words {
		kinds[i], err = tomlfile.OneOf[spec.NoticeKind](names)(tomlfile.Value{Raw: word})
		if err != nil {
			return nil, err
		}
	}
	return kinds, nil
}

// Retention says how long each kind of leftover is kept. Nil is for ever.
type Retention struct {
	Jobs        *model.Duration // in the store, after their end
	Logs        *model.Duration // after their job's end; they also go with their job
	Checkpoints *model.Duration // of tasks that failed or were cancelled
	Remote      *model.Duration // what duly has left at the sites
}

// readRetention refuses 0, since many programs read it as "for ever" and duly would remove everything at once.
func readRetention(v tomlfile.Value) (*model.Duration, error) {
	d, err := v.Duration()
	return &d, err
}

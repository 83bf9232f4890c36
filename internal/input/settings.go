package input

import (
	"github.com/duly-scheduler/duly/internal/input/text"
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
	lines := text.NewReader(path, file, MaxConfigFile)
	root, err := readTOML(lines)
	if err != nil {
		return Settings{}, err
	}
	settings := Settings{Policy: "duly", Confidence: 0.95, SaveWithin: model.Minute, NotifyOn: spec.AllNoticeKinds()}
	given, err := root.decode(lines, "", map[string]setter{
		"policy":      into(&settings.Policy, oneOf[string](policies)),
		"confidence":  into(&settings.Confidence, tomlValue.confidence),
		"save_within": into(&settings.SaveWithin, tomlValue.duration),
		"notify":      into(&settings.Notify, tomlValue.recipient),
		"notify_on":   into(&settings.NotifyOn, tomlValue.noticeKinds),

		"keep_jobs":        into(&settings.Keep.Jobs, tomlValue.retention),
		"keep_logs":        into(&settings.Keep.Logs, tomlValue.retention),
		"keep_checkpoints": into(&settings.Keep.Checkpoints, tomlValue.retention),
		"keep_remote":      into(&settings.Keep.Remote, tomlValue.retention),
		"listen":           into(&settings.Listen.Address, tomlValue.address),
		"tls_cert":         into(&settings.Listen.Cert, tomlValue.text),
		"tls_key":          into(&settings.Listen.Key, tomlValue.text),
	})
	if err != nil {
		return Settings{}, err
	}
	if err := settings.Listen.check(); err != nil {
		return Settings{}, lines.Errorf(max(given["listen"], given["tls_cert"], given["tls_key"]), "%w", err)
	}
	return settings, nil
}

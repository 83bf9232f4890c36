package api

import (
	"github.com/duly-scheduler/duly/internal/sched/model"
)

// Collection asks for a gc.
type Collection struct {
	OlderThan *float64 `json:"older_than,omitempty" minimum:"0" maximum:"4e9" doc:"Seconds. Without it, what duly.toml says, else 30 days"`
	Only      []string `json:"only,omitempty" enum:"jobs,logs,checkpoints,remote"`
	DryRun    bool     `json:"dry_run,omitempty"`
}

// Collected is what a gc removed, or in a dry run would remove.
type Collected struct {
	DryRun      bool        `json:"dry_run"`
	OlderThan   Ages        `json:"older_than"`
	Jobs        int         `json:"jobs" doc:"A pipeline counts as one"`
	Tasks       int         `json:"tasks"`
	Needed      int         `json:"needed" doc:"Jobs that are old enough, but that a job or a notice still needs"`
	Logs        Haul        `json:"logs" doc:"An item is the logs of one job or step"`
	Checkpoints Haul        `json:"checkpoints" doc:"An item is those of one task"`
	Sites       []SweptSite `json:"sites"`
}

// Ages are the seconds that a gc went by. A kind that it left alone is null.
type Ages struct {
	Jobs        *float64 `json:"jobs"`
	Logs        *float64 `json:"logs"`
	Checkpoints *float64 `json:"checkpoints"`
	Remote      *float64 `json:"remote"`
}

// Haul is an amount of files.
type Haul struct {
	Items int         `json:"items"`
	Bytes model.Bytes `json:"bytes"`
}

// SweptSite is what a gc removed at a site.
type SweptSite struct {
	Name model.SiteName `json:"name"`
	Haul
	Trouble *string `json:"trouble" doc:"Why something may be left"`
}

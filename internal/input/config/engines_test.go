package config

import "github.com/duly-scheduler/duly/internal/spec"

// TestEngines stands in for the drivers' own, which this layer may not import.
var TestEngines = spec.Engines{
	{Kind: spec.KindLocal, Traits: spec.Traits{ThisMachine: true, AssignsGPUs: true}},
	{Kind: "ssh", Traits: spec.Traits{OverSSH: spec.SSHAlways, AssignsGPUs: true}},
	{Kind: "slurm", Traits: spec.Traits{OverSSH: spec.SSHOptional}, Options: []spec.SiteKey{{Name: "account"}, {Name: "sbatch_args", Form: spec.FormArguments}}},
	{Kind: "other", Options: []spec.SiteKey{{Name: "account"}}},
}

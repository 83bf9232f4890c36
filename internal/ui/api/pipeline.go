package api

// Step is one job of a pipeline. The deadline, the late rule, the terms of the
// promise, the key, the environment and notices are the pipeline's.
type Step struct {
	Job   Submission `json:"job" doc:"Its name is the step's own, such as fetch"`
	After []int      `json:"after,omitempty" doc:"The earlier steps that must be done first, counted from 0. Their outputs become its inputs"`
	Vars  []string   `json:"vars,omitempty" doc:"NAME=VALUE, or a NAME in the pipeline's env. They are stored, and reach every site"`
	Place string     `json:"place,omitempty" doc:"Where it was written, for errors" example:"nightly.toml, line 12"`
}

package spec

// Recurrence is when a job recurs, as its user wrote it.
type Recurrence struct {
	Cron string `json:"cron" example:"0 22 * * *" doc:"The five fields of a crontab line, or a word such as @daily"`
	Zone string `json:"zone" example:"Europe/Berlin" doc:"Whose clocks cron and by go by"`
	By   string `json:"by,omitempty" example:"06:00" doc:"The deadline, read anew from the time of each run"`
}

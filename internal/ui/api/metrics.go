package api

// Health is the answer of a daemon that schedules.
type Health struct {
	Status string `json:"status" enum:"ok"`
}

package model

// Use is what all the processes of an attempt have used so far.
type Use struct {
	CPU        Duration `json:"cpu"`                   // user and system time
	PeakMemory Bytes    `json:"peak_memory,omitempty"` // 0 if it was too small and too brief to measure
}

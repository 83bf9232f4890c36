package api

// Score holds the verdicts of all jobs against how they turned out.
type Score struct {
	Promised   Fates    `json:"promised" doc:"Against the deadline that each was submitted with"`
	Unpromised Fates    `json:"unpromised" doc:"Jobs that had a deadline and got no promise"`
	NoDeadline int      `json:"no_deadline"`
	Moved      int      `json:"deadline_moved" doc:"Jobs whose deadline was changed later. They are held to the first"`
	SafeBy     Fates    `json:"safe_by" doc:"Jobs whose verdict had a safe_by, against that"`
	Padding    *float64 `json:"padding" doc:"The median, over done jobs, of the time until safe_by divided by the time really taken"`
}

// Fates counts jobs by how they stand with some time.
type Fates struct {
	Jobs      int    `json:"jobs"`
	Met       int    `json:"met" doc:"Done by then"`
	Missed    int    `json:"missed" doc:"Not over by then, whatever came later"`
	Open      int    `json:"open" doc:"Unfinished, and the time has not come"`
	Failed    int    `json:"failed" doc:"Before then"`
	Cancelled int    `json:"cancelled" doc:"Before then"`
	Share     *Share `json:"share" doc:"Of met, out of met and missed. Null if there are none"`
}

// Share is a share that was seen, with Wilson's 95% interval.
type Share struct {
	Seen float64 `json:"seen"`
	Low  float64 `json:"low"`
	High float64 `json:"high"`
}

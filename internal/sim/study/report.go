package study

import (
	"math"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"
)

// Report is what came of a study.
type Report struct {
	Study  string  `json:"study"`
	Paper  string  `json:"paper"`
	Seeds  int     `json:"seeds"`
	Tables []Table `json:"tables"`
	Claims []Claim `json:"claims"`
}

// Table has a column for each policy.
type Table struct {
	Name    string   `json:"name"` // fit for a file
	Title   string   `json:"title"`
	Unit    string   `json:"unit"`
	By      string   `json:"by"` // what the rows are
	Rows    []string `json:"rows"`
	Columns []Column `json:"columns"`
	Plot    Plot     `json:"plot,omitempty"`
}

// Plot is how a table is drawn, if it is.
type Plot string

// The plots.
const (
	Lines Plot = "lines" // its rows are numbers
	Bars  Plot = "bars"
)

// Column is one policy's figures, by row.
type Column struct {
	Policy    string      `json:"policy"`
	Measured  []*Estimate `json:"measured"`            // nil where it was not run
	Published []float64   `json:"published,omitempty"` // from the paper's own scenario; it may stop short
}

// Estimate is a mean over the seeds. Its 95% interval reaches Margin to either side.
type Estimate struct {
	Mean   float64 `json:"mean"`
	Margin float64 `json:"margin"`
}

// Claim is a paper's statement that one figure is lower than another.
type Claim struct {
	Text      string   `json:"text"`
	Published *float64 `json:"published"` // withPublished how many percent; nil if the paper does not say
	Measured  Estimate `json:"measured"`  // likewise, from the differences seed by seed
	Finding   Finding  `json:"finding"`
}

// Finding says whether a claim's direction held. Its size is for the reader to compare.
type Finding string

// The findings.
const (
	Held     Finding = "held"
	Reversed Finding = "reversed"
	Unclear  Finding = "unclear" // the interval includes zero
)

// A sample is one figure for each seed.
type sample []float64

// estimate uses Student's t.
func (s sample) estimate() Estimate {
	mean, deviation := stat.MeanStdDev(s, nil)
	n := float64(len(s))
	return Estimate{mean, distuv.StudentsT{Sigma: 1, Nu: n - 1}.Quantile(0.975) * deviation / math.Sqrt(n)}
}

// claim tests whether one sample is lower than another. Both met the same
// jobs and faults under each seed, so their differences vary less than they do.
func claim(text string, lower, higher sample) Claim {
	gains, base := make(sample, len(lower)), stat.Mean(higher, nil)
	for i := range gains {
		if base != 0 {
			gains[i] = 100 * (higher[i] - lower[i]) / base
		}
	}
	c := Claim{Text: text, Measured: gains.estimate(), Finding: Unclear}
	switch {
	case c.Measured.Mean > c.Measured.Margin:
		c.Finding = Held
	case c.Measured.Mean < -c.Measured.Margin:
		c.Finding = Reversed
	}
	return c
}

// withPublished adds the gain that the paper states.
func (c Claim) withPublished(percent float64) Claim {
	c.Published = &percent
	return c
}

// gain returns by how many percent one published figure is lower than another.
func gain(lower, higher float64) float64 { return 100 * (higher - lower) / higher }

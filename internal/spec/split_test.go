package spec

import (
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/duly-scheduler/duly/internal/sched/model"
)

func TestSplitGoesBySpeed(t *testing.T) {
	sweep, err := ParseSplit("1-1000")
	if err != nil {
		t.Fatal(err)
	}
	// The speeds add up to 2×2 + 1 = 5, so a unit of speed gets 200 numbers.
	sweep.Split = sweep.Split.Cut([]model.Share{{Tasks: 2, Speed: 2}, {Tasks: 1, Speed: 1}})
	var got []string
	for task := range model.TaskNumber(sweep.Len()) {
		got = append(got, sweep.Expand([]string{"{from}..{TO}"}, task+1)...)
	}
	if !slices.Equal(got, []string{"1..400", "401..800", "801..1000"}) {
		t.Errorf("the parts are %v", got)
	}
	if env := sweep.Env(2); !slices.Equal(env, []string{"DULY_PARAM_FROM=401", "DULY_PARAM_TO=800"}) {
		t.Errorf("the variables are %v", env)
	}
}

func TestPartsCoverTheRangeOnce(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		var shares []model.Share
		var speeds []float64
		for range 1 + random.IntN(5) {
			share := model.Share{Tasks: 1 + random.IntN(8), Speed: math.Pow(10, 4*random.Float64()-2)}
			shares, speeds = append(shares, share), append(speeds, slices.Repeat([]float64{share.Speed}, share.Tasks)...)
		}
		whole := &Split{First: random.Int64N(100)}
		whole.Last = whole.First + int64(len(speeds)) - 2 + int64(math.Pow(10, 14.9*random.Float64()))
		sweep, unit, next := Sweep{Split: whole.Cut(shares)}, whole.Unit(shares), whole.First
		roomy := slices.Min(speeds)*unit >= 1
		for i, speed := range speeds {
			params := sweep.Params(model.TaskNumber(i + 1))
			from, _ := strconv.ParseInt(params[0].Value, 10, 64)
			to, _ := strconv.ParseInt(params[1].Value, 10, 64)
			if from != next || to < from || roomy && math.Abs(float64(to-from+1)-speed*unit) > 1.5 {
				t.Fatalf("part %d of %+v among %v is %v", i+1, whole, shares, params)
			}
			next = to + 1
		}
		if next != whole.Last+1 || sweep.Len() != len(speeds) {
			t.Fatalf("%+v among %v is cut at %v", whole, shares, sweep.Split.Ends)
		}
	}
}

func TestBadSplits(t *testing.T) {
	for text, want := range map[string]string{
		"": "one range", "100": "one range", "1-1,000": "one range", "1-9:2": "no step", "-5-5": "sign", "1-1e6": "whole numbers",
		"9-1": "write 1-9", "1-1000000000000000": "15 digits",
	} {
		if _, err := ParseSplit(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %v, want %q", text, err, want)
		}
	}
	split := &Split{First: 1, Last: 9}
	for _, c := range []struct {
		sweep     Sweep
		arg, want string
	}{
		{Sweep{Split: split}, "{i}", "runs from {from} to {to}"},
		{Sweep{Split: split}, "{from}-{too}", "unknown placeholder {too}"},
		{Sweep{Split: split}, "$DULY_PARAM_I", "DULY_PARAM_FROM, DULY_PARAM_TO"},
		{Sweep{Split: split, Array: []Span{{First: 1, Last: 2, Step: 1}}}, "{i}", "only one"},
		{Sweep{Split: &Split{First: 1, Last: 9, Ends: []int64{3}}}, "{to}", "cuts a range itself"},
		{Sweep{Split: &Split{First: -1, Last: 9}}, "{to}", "from 0 up"},
	} {
		if err := c.sweep.Check([]string{"work", c.arg}); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s gives %v, want %q", c.arg, err, c.want)
		}
	}
}

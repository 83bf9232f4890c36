package slurm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/duly-scheduler/duly/internal/input/value"
	"github.com/duly-scheduler/duly/internal/sched/model"
)

// Capacity returns what the partition has, within this user's limits.
func (d *Driver) Capacity(ctx context.Context) (model.Supply, error) {
	partitions, err := d.show(ctx, "partition")
	if err != nil {
		return model.Supply{}, err
	}
	if partitions, err = pick(partitions, d.Site.Options.Text(partitionKey)); err != nil {
		return model.Supply{}, err
	}
	for _, p := range partitions {
		if least := p.number("MinNodes", 0); least > 1 {
			return model.Supply{}, fmt.Errorf("partition %s takes only jobs of %d nodes or more, and duly's have one; give the site another in sites.toml", p["PartitionName"], least)
		}
	}
	nodes, err := d.show(ctx, "node")
	if err != nil {
		return model.Supply{}, err
	}
	has := supplyOf(partitions, nodes)
	if has.CPUs == 0 {
		return model.Supply{}, fmt.Errorf("partition %s has no nodes; give the site another in sites.toml", partitions[0]["PartitionName"])
	}
	return d.limits(ctx, partitions[0]).narrow(has), nil
}

// record is what scontrol says of one thing. Values with spaces are cut short.
type record map[string]string

func (d *Driver) show(ctx context.Context, entity string) (records []record, err error) {
	out, err := d.slurm.run(ctx, "", "scontrol", "--all", "--oneliner", "show", entity)
	for line := range strings.Lines(out) {
		if r := parseRecord(strings.Fields(line)); len(r) > 0 {
			records = append(records, r)
		}
	}
	return records, err
}

// parseRecord keeps a key's first value, since free text such as a node's Reason comes last.
func parseRecord(pairs []string) record {
	r := record{}
	for _, pair := range slices.Backward(pairs) {
		if key, value, ok := strings.Cut(pair, "="); ok {
			r[key] = value
		}
	}
	return r
}

// number returns a value, or otherwise if that is missing or unlimited,
// which Slurm also spells as -1 and as the largest numbers of 32 and 64 bits.
func (r record) number(key string, otherwise int) int {
	if n, err := strconv.ParseUint(r[key], 10, 31); err == nil {
		return int(n)
	}
	return otherwise
}

// pick returns the partitions in a list such as "short,long", or the default one.
func pick(all []record, list string) (picked []record, err error) {
	var names []string
	for _, p := range all {
		names = append(names, p["PartitionName"])
		if list == "" && p["Default"] == "YES" {
			return []record{p}, nil
		}
	}
	for name := range strings.SplitSeq(list, ",") {
		i := slices.Index(names, name)
		switch {
		case name == "":
			err = errors.New("the cluster has no default partition")
		case i < 0:
			err = fmt.Errorf("the cluster has no partition %q", name)
		default:
			picked = append(picked, all[i])
		}
	}
	if err != nil {
		return nil, fmt.Errorf("%w; set the site's partition in sites.toml to one of: %s", err, strings.Join(names, ", "))
	}
	return picked, nil
}

// supplyOf adds up the partitions' nodes. The largest node is a real one: that
// with the most GPUs, then CPUs, then memory. A job that names several
// partitions may have to suit them all, so the tightest limits count.
func supplyOf(partitions, nodes []record) model.Supply {
	has, most := model.Supply{TimeLimit: model.Forever}, unlimited
	var names []string
	for _, p := range partitions {
		names = append(names, p["PartitionName"])
		has.TimeLimit = min(has.TimeLimit, timeLimit(p["MaxTime"]))
		most.CPUs = min(most.CPUs, p.number("MaxCPUsPerNode", most.CPUs))
		if memory := p.number("MaxMemPerNode", 0); memory > 0 {
			most.Memory = min(most.Memory, model.Bytes(memory)*mebibyte)
		}
	}
	for _, n := range nodes {
		if !slices.ContainsFunc(strings.Split(n["Partitions"], ","), func(name string) bool { return slices.Contains(names, name) }) {
			continue
		}
		node := sizeOf(n).Min(most)
		has.Resources, has.Nodes = has.Plus(node), has.Nodes+1
		if cmp.Or(cmp.Compare(node.GPUs, has.Node.GPUs), cmp.Compare(node.CPUs, has.Node.CPUs), cmp.Compare(node.Memory, has.Node.Memory)) > 0 {
			has.Node = node
		}
	}
	return has
}

// sizeOf returns what jobs can get of a node.
func sizeOf(node record) model.Resources {
	size := model.Resources{
		CPUs:   node.number("CPUEfctv", node.number("CPUTot", 0)),
		Memory: model.Bytes(max(node.number("RealMemory", 0)-node.number("MemSpecLimit", 0), 0)) * mebibyte,
	}
	// As in gpu:a100:2(S:0,1),gpu:1,shard:8
	for gres := range strings.SplitSeq(node["Gres"], ",") {
		gres, _, _ = strings.Cut(gres, "(")
		if parts := strings.Split(gres, ":"); parts[0] == "gpu" {
			n, _ := strconv.ParseUint(parts[len(parts)-1], 10, 16)
			size.GPUs += max(int(n), 1)
		}
	}
	return size
}

// timeLimit reads one such as 1-12:00:00. Anything else, such as UNLIMITED, is none.
func timeLimit(text string) model.Duration {
	if limit, err := value.ParseDuration(text); err == nil && limit > 0 {
		return limit
	}
	return model.Forever
}

package slurm

import (
	"fmt"
	"slices"
	"strings"

	"github.com/duly-scheduler/duly/internal/sched/model"
)

// options returns sbatch's arguments. Of an option that is given twice the last
// counts, so the site's own can change duly's defaults, and not the job's size.
func (d *Driver) options(asked request, size model.Resources) []string {
	own := d.Site.Options[sbatchArgsKey]
	args := []string{"--job-name=" + asked.Name, "--no-requeue", "--export=ALL", "--chdir=/", "--output=/dev/null"}
	if d.Site.Host == "" {
		args = append(args, "--propagate=NONE") // or tasks would get the limits of whoever started the daemon
	}
	for _, key := range []string{partitionKey, accountKey, qosKey} { // sbatch has options of the same names.
		if value := d.Site.Options.Text(key); value != "" {
			args = append(args, "--"+key+"="+value)
		}
	}
	args = append(args, own...)
	args = append(args, "--nodes=1", "--ntasks=1", fmt.Sprint("--cpus-per-task=", size.CPUs))
	if asked.Limit == model.Forever {
		args = append(args, "--time=0")
	} else {
		args = append(args, fmt.Sprint("--time=", roundUp(asked.Limit, model.Minute)))
	}
	switch _, perCPU := valueOf(own, "--mem-per-cpu"); {
	case size.Memory == 0: // --mem=0 would ask for all of the node's
	case perCPU: // which sbatch refuses beside --mem
		args = append(args, fmt.Sprintf("--mem-per-cpu=%dM", roundUp(size.Memory, mebibyte*model.Bytes(size.CPUs))))
	default:
		args = append(args, fmt.Sprintf("--mem=%dM", roundUp(size.Memory, mebibyte)))
	}
	if size.GPUs > 0 {
		args = append(args, "--gres="+withGPUs(own, size.GPUs))
	}
	return args
}

const mebibyte model.Bytes = 1 << 20

// roundUp returns how many units hold an amount.
func roundUp[T ~int64](amount, unit T) T { return (amount + unit - 1) / unit }

// withGPUs adds n GPUs to the generic resources that a site always asks for.
func withGPUs(args []string, n int) string {
	gpus := fmt.Sprint("gpu:", n)
	if others, given := valueOf(args, "--gres"); given {
		return others + "," + gpus
	}
	return gpus
}

// valueOf returns the value of a long option.
func valueOf(args []string, option string) (value string, given bool) {
	for i, arg := range args {
		if rest, ok := strings.CutPrefix(arg, option+"="); ok {
			value, given = rest, true
		} else if arg == option && i+1 < len(args) {
			value, given = args[i+1], true
		}
	}
	return value, given
}

// reserved lists the options that sbatch_args cannot hold, with what to do instead.
var reserved = []struct {
	options []string
	instead string
}{
	{[]string{"--partition", "-p"}, "set the site's partition"},
	{[]string{"--account", "-A"}, "set the site's account"},
	{[]string{"--qos", "-q"}, "set the site's qos"},
	{[]string{"--time", "-t", "--time-min"}, "duly takes it from the forecast; to cap it, set the site's time_limit"},
	{
		[]string{"--nodes", "-N", "--ntasks", "-n", "--ntasks-per-node", "--ntasks-per-gpu", "--cpus-per-task", "-c", "--cpus-per-gpu", "--tres-per-task"},
		"duly sizes each allocation; to cap it, set the site's node_cpus",
	},
	{[]string{"--gpus", "-G", "--gpus-per-node", "--gpus-per-task", "--gpus-per-socket"}, gpuAdvice},
	{[]string{"--mem-per-gpu"}, "use --mem-per-cpu or --mem, or ask for memory with duly run --memory"},
	{[]string{"--clusters", "-M"}, "give the site the host of that cluster's login node"},
	{
		[]string{"--job-name", "-J", "--array", "-a", "--wrap", "--wait", "-W", "--requeue", "--test-only", "--hold", "-H"},
		"duly could not follow the job; remove it",
	},
}

const gpuAdvice = "ask for GPUs with duly run --gpus, and for a type by partition or --constraint"

// checkArgs refuses the sbatch_args that would undo what duly relies on.
func checkArgs(args []string) error {
	for i, arg := range args {
		option, _, _ := strings.Cut(arg, "=")
		if isOption := strings.HasPrefix(arg, "-"); !isOption && (i == 0 || !awaitsValue(args[i-1])) {
			return fmt.Errorf("sbatch_args: sbatch would take %q for a script; write options as --name=value", arg)
		} else if isOption && len(arg) > 2 && arg[1] != '-' {
			option = arg[:2]
		}
		for _, r := range reserved {
			if slices.ContainsFunc(r.options, func(full string) bool { return means(option, full) }) {
				return fmt.Errorf("sbatch_args cannot hold %s: %s", option, r.instead)
			}
		}
	}
	if gres, _ := valueOf(args, "--gres"); strings.Contains(","+gres, ",gpu") {
		return fmt.Errorf("sbatch_args cannot hold --gres=%s: %s", gres, gpuAdvice)
	}
	return nil
}

// means allows for sbatch taking the beginning of a long option for the whole,
// unless that is an option itself.
func means(option, full string) bool {
	return option == full || strings.HasPrefix(option, "--") && option != "--mem" && strings.HasPrefix(full, option)
}

func awaitsValue(arg string) bool { return strings.HasPrefix(arg, "-") && !strings.Contains(arg, "=") }

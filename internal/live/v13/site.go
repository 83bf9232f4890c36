package v13

import (
	"context"
	"database/sql"
	"encoding/json"
)

// site is an entry of sites.toml, which was stored as JSON.
type site struct {
	Name, Kind, Group                       string
	Host, SSHConfig, Setup, Workdir, Runner string
	Capacity                                resources
	Given                                   *struct{ CPUs, Memory, GPUs bool }
	Speed, Bandwidth, Price                 float64
	Labels                                  []string
	Shared                                  bool
	LostAfter, Heartbeat                    int64
	Batch                                   *struct {
		Node                 resources
		QueueWait, TimeLimit int64
	}
	Slurm struct {
		Partition, Account, QOS string
		SbatchArgs              []string
	}
	Kubernetes struct{ Kubeconfig, Context, Namespace, Image, PodTemplate string }
}

type resources struct {
	CPUs, GPUs int
	Memory     int64
}

// forever stood for no time limit.
const forever = 1 << 60

func convertSite(ctx context.Context, tx *sql.Tx, name string, entry []byte) error {
	var old site
	if err := json.Unmarshal(entry, &old); err != nil {
		return err
	}
	converted, err := json.Marshal(old.keys())
	if err != nil {
		return err
	}
	_, err = tx.ExecContext(ctx, "UPDATE sites SET entry = ? WHERE name = ?", string(converted), name)
	return err
}

// keys returns the site under the keys of sites.toml. A pointer keeps a zero that the entry stated.
func (s site) keys() object {
	keys := object{
		"name": s.Name, "kind": s.Kind, "host": s.Host, "ssh_config": s.SSHConfig,
		"cpus": s.Capacity.CPUs, "memory": s.Capacity.Memory,
		"speed": s.Speed, "bandwidth": s.Bandwidth, "price": s.Price, "group": s.Group, "labels": s.Labels,
		"setup": s.Setup, "shared": &s.Shared, "workdir": s.Workdir, "runner": s.Runner,
		"heartbeat": s.Heartbeat, "lost_after": s.LostAfter,
	}
	options := map[string][]string{}
	for key, value := range map[string]string{
		"partition": s.Slurm.Partition, "account": s.Slurm.Account, "qos": s.Slurm.QOS,
		"kubeconfig": s.Kubernetes.Kubeconfig, "context": s.Kubernetes.Context, "namespace": s.Kubernetes.Namespace,
		"image": s.Kubernetes.Image, "pod_template": s.Kubernetes.PodTemplate,
	} {
		if value != "" {
			options[key] = []string{value}
		}
	}
	if len(s.Slurm.SbatchArgs) > 0 {
		options["sbatch_args"] = s.Slurm.SbatchArgs
	}
	if len(options) > 0 {
		keys["options"] = options
	}
	if s.Given != nil && s.Given.GPUs {
		keys["gpus"] = &s.Capacity.GPUs
	}
	if s.Batch != nil {
		keys["node_cpus"] = s.Batch.Node.CPUs
		keys["queue_wait"] = &s.Batch.QueueWait
		if s.Batch.TimeLimit != forever {
			keys["time_limit"] = s.Batch.TimeLimit
		}
	}
	return keys
}

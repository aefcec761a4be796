package main

import (
	"bytes"
	"encoding/json"
	"fmt"

	"github.com/deltagate/deltagate/test/services"
)

// startBaseline starts the baseline on a PostgreSQL and a MinIO of its own, and returns its address.
func (r *run) startBaseline(args ...string) (string, error) {
	database, s3, err := r.startServices()
	if err != nil {
		return "", err
	}
	var address string
	if err := services.FreeAddresses(&address); err != nil {
		return "", err
	}
	cmd, err := r.command("baseline", append(args, "-listen", address, "-db", database, "-s3", s3)...)
	if err != nil {
		return "", err
	}
	cmd.Env = append(cmd.Env, "S3_ACCESS_KEY="+services.AccessKey, "S3_SECRET_KEY="+services.SecretKey)
	_, err = r.start(cmd, r.answers(address, "/stats"))
	return address, err
}

func (r *run) baselineDelivered(address string) counter {
	return func() (int64, error) {
		var page bytes.Buffer
		if err := get(r.ctx, address, "/stats", &page); err != nil {
			return 0, err
		}
		var stats struct{ Delivered, Failed int64 }
		err := json.Unmarshal(page.Bytes(), &stats)
		if stats.Failed > 0 {
			err = fmt.Errorf("%d files failed", stats.Failed)
		}
		return stats.Delivered, err
	}
}

package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net"
	"os"
	"os/user"
	"strconv"
	"syscall"

	"github.com/jackc/pgx/v5"

	"github.com/deltagate/deltagate/test/programs"
)

const baselineUser = "bench"

// startBaseline starts the baseline on a PostgreSQL and a MinIO of its own, and returns its address.
func (r *run) startBaseline(args ...string) (string, error) {
	database, err := r.startPostgres()
	if err != nil {
		return "", err
	}
	s3, err := r.startMinIO()
	if err != nil {
		return "", err
	}
	var address string
	if err := pickAddresses(&address); err != nil {
		return "", err
	}
	cmd, err := r.command("baseline", append(args, "-listen", address, "-db", database, "-s3", s3)...)
	if err != nil {
		return "", err
	}
	cmd.Env = append(cmd.Env, "S3_ACCESS_KEY="+baselineUser, "S3_SECRET_KEY="+token)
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

// startMinIO returns the address of an empty S3 server.
func (r *run) startMinIO() (string, error) {
	var address string
	if err := pickAddresses(&address); err != nil {
		return "", err
	}
	cmd, err := r.command("minio", "server", "--quiet", "--address", address, r.path("minio"))
	if err != nil {
		return "", err
	}
	cmd.Env = append(cmd.Env, "MINIO_ROOT_USER="+baselineUser, "MINIO_ROOT_PASSWORD="+token, "MINIO_UPDATE=off", "MINIO_BROWSER=off")
	_, err = r.start(cmd, r.answers(address, "/minio/health/cluster"))
	return address, err
}

// startPostgres returns the URL of an empty database.
func (r *run) startPostgres() (string, error) {
	dir := r.path("postgres")
	owner, err := makePostgresDir(dir)
	if err != nil {
		return "", err
	}
	// The run syncs the new cluster when it settles.
	initdb, err := r.command("initdb", "--pgdata", dir, "--username", baselineUser, "--auth", "trust", "--encoding", "UTF8", "--no-sync")
	if err != nil {
		return "", err
	}
	initdb.Dir, initdb.SysProcAttr.Credential = dir, owner
	if err := programs.Complete(initdb); err != nil {
		return "", err
	}

	var address string
	if err := pickAddresses(&address); err != nil {
		return "", err
	}
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		return "", err
	}
	postgres, err := r.command("postgres", "-D", dir, "-h", host, "-p", port, "-k", "", "-c", "fsync=on", "-c", "synchronous_commit=on")
	if err != nil {
		return "", err
	}
	postgres.Dir, postgres.SysProcAttr.Credential = dir, owner
	url := fmt.Sprintf("postgres://%s@%s/postgres?sslmode=disable", baselineUser, address)
	_, err = r.start(postgres, func() error {
		conn, err := pgx.Connect(r.ctx, url)
		if err != nil {
			return err
		}
		return conn.Close(r.ctx)
	})
	return url, err
}

// makePostgresDir makes dir and returns who must run PostgreSQL there: nil for
// the current user, unless that is root, whom PostgreSQL refuses.
func makePostgresDir(dir string) (*syscall.Credential, error) {
	if err := os.Mkdir(dir, 0o700); err != nil || os.Geteuid() != 0 {
		return nil, err
	}
	nobody, err := user.Lookup("nobody")
	if err != nil {
		return nil, err
	}
	uid, err := strconv.Atoi(nobody.Uid)
	if err != nil {
		return nil, err
	}
	gid, err := strconv.Atoi(nobody.Gid)
	if err != nil {
		return nil, err
	}
	return &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}, os.Chown(dir, uid, gid)
}

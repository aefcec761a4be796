package services

import (
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"
)

// Every S3 server here has this bucket and these keys, which are shaped as Garage demands.
const (
	Bucket    = "deltagate"
	Region    = "us-east-1"
	AccessKey = "GK0123456789abcdef01234567"
	SecretKey = "0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"
)

// ObjectStoreURL addresses a prefix on a server that this package started, or on a proxy to one.
func ObjectStoreURL(address, prefix string) string {
	return fmt.Sprintf("s3://%s/%s?endpoint=http://%s&region=%s", Bucket, prefix, address, Region)
}

// AWSEnv is the environment of a program that uses those servers, and no other source of credentials.
func AWSEnv() []string {
	return []string{"AWS_ACCESS_KEY_ID=" + AccessKey, "AWS_SECRET_ACCESS_KEY=" + SecretKey, "AWS_SESSION_TOKEN=", "AWS_EC2_METADATA_DISABLED=true"}
}

func setAWSEnv() {
	for _, setting := range AWSEnv() {
		name, value, _ := strings.Cut(setting, "=")
		_ = os.Setenv(name, value) // it fails only on a malformed name
	}
}

func makeBucket(ctx context.Context, address string) error {
	client, err := minio.New(address, &minio.Options{Creds: credentials.NewStaticV4(AccessKey, SecretKey, ""), Region: Region, MaxRetries: 1})
	if err != nil {
		return err
	}
	return client.MakeBucket(ctx, Bucket, minio.MakeBucketOptions{Region: Region})
}

// StartMinIO starts a new MinIO in dir.
func StartMinIO(ctx context.Context, dir string) (*Process, error) {
	return startMinIO(ctx, dir, loopback)
}

func startMinIO(ctx context.Context, dir, host string) (*Process, error) {
	h, err := newHome(ctx, dir)
	var address string
	if err == nil {
		err = freeAddressesAt(host, &address)
	}
	if err != nil {
		return nil, err
	}
	h.env = append(h.env, "MINIO_ROOT_USER="+AccessKey, "MINIO_ROOT_PASSWORD="+SecretKey, "MINIO_UPDATE=off", "MINIO_BROWSER=off")
	return h.start(address, func() error { return makeBucket(ctx, address) }, "minio", "server", "--quiet", "--address", address, "data")
}

// StartGarage starts a new Garage in dir.
func StartGarage(ctx context.Context, dir string) (*Process, error) {
	h, err := newHome(ctx, dir)
	var address, rpc string
	if err == nil {
		err = FreeAddresses(&address, &rpc)
	}
	if err == nil {
		err = h.write("garage.toml", fmt.Sprintf(`metadata_dir = "meta"
data_dir = "data"
db_engine = "sqlite"
replication_factor = 1
rpc_bind_addr = %[1]q
rpc_public_addr = %[1]q
rpc_secret = %[2]q
[s3_api]
api_bind_addr = %[3]q
s3_region = %[4]q
`, rpc, SecretKey, address, Region))
	}
	if err != nil {
		return nil, err
	}
	h.env = append(h.env, "GARAGE_CONFIG_FILE=garage.toml", "GARAGE_ALLOW_WORLD_READABLE_SECRETS=true")
	p, err := h.start(address, func() error { return h.run("garage", "status") }, "garage", "server")
	if err != nil {
		return nil, err
	}
	for _, step := range []string{
		"layout assign --zone z --capacity 10G ", // the empty prefix names the only node
		"layout apply --version 1",
		"key import --yes " + AccessKey + " " + SecretKey,
		"bucket create " + Bucket,
		"bucket allow --read --write " + Bucket + " --key " + AccessKey,
	} {
		if err := h.run("garage", strings.Split(step, " ")...); err != nil {
			p.Stop()
			return nil, err
		}
	}
	return p, nil
}

package s3

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"

	"github.com/deltagate/deltagate/bundle"
)

// Open returns the store at an s3:// URL, and makes no request yet. Parts of
// large uploads wait in spoolDir when memory is short.
func Open(address, spoolDir string) (*Store, error) {
	at, err := bundle.ParseBucketURL(address, cmp.Or(os.Getenv("AWS_ENDPOINT_URL_S3"), os.Getenv("AWS_ENDPOINT_URL")))
	if errors.Is(err, bundle.ErrCredentialsInURL) {
		err = fmt.Errorf("%w; set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY", err)
	}
	if err != nil {
		return nil, err
	}
	s := &Store{bucket: at.Name, prefix: at.Prefix, spools: spools{dir: spoolDir}}
	if s.transport, err = newTransport(); err != nil {
		return nil, err
	}
	s.client, err = minio.NewCore(at.Host, &minio.Options{
		Creds: credentials.New(provider()), Secure: at.Secure, Transport: s.transport,
		// Without a region, minio-go asks the bucket once.
		Region:     cmp.Or(at.Region, os.Getenv("AWS_REGION"), os.Getenv("AWS_DEFAULT_REGION")),
		MaxRetries: 3,
	})
	return s, err
}

// provider picks from AWS's usual chain. minio-go's own Chain would hide why a
// source failed, by going on without credentials.
func provider() credentials.Provider {
	shared := &credentials.FileAWSCredentials{}
	switch {
	case os.Getenv("AWS_ACCESS_KEY_ID") != "":
		return &credentials.EnvAWS{}
	case os.Getenv("AWS_WEB_IDENTITY_TOKEN_FILE") != "":
		return &credentials.IAM{Endpoint: os.Getenv("AWS_ENDPOINT_URL_STS")}
	case hasKeys(shared):
		return shared
	case strings.EqualFold(os.Getenv("AWS_EC2_METADATA_DISABLED"), "true") &&
		os.Getenv("AWS_CONTAINER_CREDENTIALS_FULL_URI") == "" && os.Getenv("AWS_CONTAINER_CREDENTIALS_RELATIVE_URI") == "":
		return &credentials.EnvAWS{} // which has none
	}
	return &credentials.IAM{} // the container's role, or else the machine's
}

func hasKeys(provider credentials.Provider) bool {
	value, err := provider.RetrieveWithCredContext(nil)
	return err == nil && value.AccessKeyID != ""
}

package bundle

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"strings"

	"github.com/minio/minio-go/v7/pkg/s3utils"
)

const bucketForm = "s3://BUCKET/PREFIX?endpoint=https://HOST:PORT&region=REGION"

// ErrCredentialsInURL is ParseBucketURL's answer to a user or password.
var ErrCredentialsInURL = errors.New("the object store's URL takes no credentials")

// BucketURL is what an s3:// URL says.
type BucketURL struct {
	// Prefix is empty, or ends in a slash.
	Name, Prefix string
	Host, Region string
	Secure       bool
}

// ParseBucketURL reads address. If that names no endpoint, fallback is taken, or else AWS.
func ParseBucketURL(address, fallback string) (BucketURL, error) {
	// No message quotes the URL, in case someone has put a secret into it.
	parsed, err := url.Parse(strings.TrimSpace(address))
	if err != nil || parsed.Scheme != "s3" || s3utils.CheckValidBucketName(parsed.Host) != nil {
		return BucketURL{}, errors.New("the object store's URL must be like " + bucketForm)
	}
	if parsed.User != nil {
		return BucketURL{}, ErrCredentialsInURL
	}
	query := parsed.Query()
	for key := range query {
		if key != "endpoint" && key != "region" {
			return BucketURL{}, fmt.Errorf("the object store's URL has the unknown parameter %.30q; it must be like %s", key, bucketForm)
		}
	}
	endpoint, err := url.Parse(cmp.Or(query.Get("endpoint"), fallback, "https://s3.amazonaws.com"))
	if err != nil || endpoint.Scheme != "http" && endpoint.Scheme != "https" || endpoint.Host == "" || strings.Trim(endpoint.Path, "/") != "" {
		return BucketURL{}, errors.New("the object store's endpoint must be like https://HOST:PORT")
	}
	at := BucketURL{Name: parsed.Host, Host: endpoint.Host, Region: query.Get("region"), Secure: endpoint.Scheme == "https"}
	if prefix := strings.Trim(parsed.Path, "/"); prefix != "" {
		at.Prefix = prefix + "/"
	}
	return at, nil
}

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
	query, err := bucketParameters(parsed)
	if err != nil {
		return BucketURL{}, fmt.Errorf("the object store's URL %w; it must be like %s", err, bucketForm)
	}
	endpoint, err := url.Parse(cmp.Or(query.Get("endpoint"), fallback, "https://s3.amazonaws.com"))
	if err != nil || endpoint.Scheme != "http" && endpoint.Scheme != "https" || endpoint.Host == "" || strings.Trim(endpoint.Path, "/") != "" {
		return BucketURL{}, errors.New("the object store's endpoint must be like https://HOST:PORT")
	}
	if endpoint.User != nil {
		return BucketURL{}, ErrCredentialsInURL
	}
	at := BucketURL{Name: parsed.Host, Host: endpoint.Host, Region: query.Get("region"), Secure: endpoint.Scheme == "https"}
	if prefix := strings.Trim(parsed.Path, "/"); prefix != "" {
		at.Prefix = prefix + "/"
	}
	return at, nil
}

// bucketParameters refuses each slip that would lose the endpoint, and so send files to a bucket of that name at AWS.
func bucketParameters(address *url.URL) (url.Values, error) {
	query, err := url.ParseQuery(address.RawQuery)
	switch {
	case err != nil:
		return nil, errors.New("has a semicolon or a stray percent sign among its parameters")
	case address.Fragment != "":
		return nil, errors.New("has a #, which in a prefix is written %23")
	case strings.Contains(strings.ToLower(address.Path+query.Get("region")), "endpoint="):
		return nil, errors.New("needs a ? before its first parameter, and a & before the second")
	}
	for key, values := range query {
		if key != "endpoint" && key != "region" {
			return nil, fmt.Errorf("has the unknown parameter %.30q", key)
		}
		if len(values) > 1 || key == "endpoint" && values[0] == "" {
			return nil, fmt.Errorf("has an empty or repeated %s", key)
		}
	}
	return query, nil
}

package datasink

import (
	"context"
	"crypto/md5"
	"encoding/base64"
	"hash"
	"hash/crc32"
	"io"
	"time"

	"github.com/minio/minio-go/v7"
)

const (
	partSize = 256 << 20
	maxParts = 10_000
	// abortPatience is short, since a sink that is being removed waits for it.
	abortPatience = 3 * time.Second
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// checked reads the next size bytes twice, for their checksum and then for
// send. So nothing is buffered, and damage shows before a byte has left.
func checked(source io.ReadSeeker, size int64, digest hash.Hash, send func(body io.Reader, checksum string) error) error {
	if _, err := io.CopyN(digest, source, size); err != nil {
		return err
	}
	if _, err := source.Seek(-size, io.SeekCurrent); err != nil {
		return err
	}
	body := &loan{source: io.LimitReader(source, size)}
	defer body.end()
	return send(body, base64.StdEncoding.EncodeToString(digest.Sum(nil)))
}

func (s *s3Sink) put(ctx context.Context, key string, source io.ReadSeeker, size int64, options minio.PutObjectOptions) error {
	return checked(source, size, crc32.New(castagnoli), func(body io.Reader, checksum string) error {
		options.DisableContentSha256, options.UserMetadata["X-Amz-Checksum-Crc32c"] = true, checksum
		_, err := s.core.PutObject(ctx, s.bucket.Name, key, body, size, "", "", options)
		return err
	})
}

// putParts uses MD5, the one check of a part that every S3 server makes.
func (s *s3Sink) putParts(ctx context.Context, key string, source io.ReadSeeker, size int64, options minio.PutObjectOptions, expect condition) (err error) {
	upload, err := s.core.NewMultipartUpload(ctx, s.bucket.Name, key, options)
	if err != nil {
		return err
	}
	defer func() {
		if err != nil {
			ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), abortPatience)
			defer cancel()
			_ = s.core.AbortMultipartUpload(ctx, s.bucket.Name, key, upload) // else it is left to the bucket's lifecycle rule
		}
	}()
	var parts []minio.CompletePart
	for step := max(s.partSize, size/maxParts+1); size > 0; size -= step {
		length, number := min(step, size), len(parts)+1
		err := checked(source, length, md5.New(), func(body io.Reader, checksum string) error {
			part, err := s.core.PutObjectPart(ctx, s.bucket.Name, key, upload, number, body, length,
				minio.PutObjectPartOptions{Md5Base64: checksum, DisableContentSha256: true})
			parts = append(parts, minio.CompletePart{PartNumber: number, ETag: part.ETag})
			return err
		})
		if err != nil {
			return err
		}
	}
	_, err = s.core.CompleteMultipartUpload(ctx, s.bucket.Name, key, upload, parts, expect.apply(minio.PutObjectOptions{}))
	return err
}

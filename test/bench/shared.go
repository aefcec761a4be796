package main

import (
	"errors"
	"fmt"

	"github.com/deltagate/deltagate/test/services"
)

// startServices returns the URL of an empty database and the address of an empty S3 server.
func (r *run) startServices() (database, s3 string, err error) {
	postgres, err := services.StartPostgres(r.ctx, r.path("postgres"))
	if err != nil {
		return "", "", err
	}
	r.services = append(r.services, postgres)
	minio, err := services.StartMinIO(r.ctx, r.path("minio"))
	if err != nil {
		return "", "", err
	}
	r.services = append(r.services, minio)
	return services.DatabaseURL(postgres.Address, "postgres"), minio.Address, nil
}

// onShared takes a measure on PostgreSQL and S3, and notes what it would be billed for.
func onShared(m measure) measure {
	return func(r *run) (float64, error) {
		database, s3, err := r.startServices()
		if err != nil {
			return 0, err
		}
		r.env = append(services.AWSEnv(), "DELTAGATE_DATABASE_URL="+database, "DELTAGATE_OBJECT_STORE_URL="+services.ObjectStoreURL(s3, "bench"))
		figure, err := m(r)
		if err != nil || len(r.processes) == 0 {
			return figure, err
		}
		files, filesErr := r.server.metric(`deltagate_ingested_files_total{data_source="` + dataSource + `"}`)
		requests, requestsErr := r.server.metric("deltagate_s3_requests_total")
		transactions, transactionsErr := r.server.metric("deltagate_catalog_transactions_total")
		if files >= 100 && r.note == "" {
			r.note = fmt.Sprintf("per 1,000 files %s S3 requests, %s transactions",
				number(1000*float64(requests)/float64(files)), number(1000*float64(transactions)/float64(files)))
		}
		return figure, errors.Join(filesErr, requestsErr, transactionsErr)
	}
}

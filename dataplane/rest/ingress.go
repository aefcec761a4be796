package rest

import (
	"strings"

	"github.com/deltagate/deltagate/dataplane/httpserve"
	"github.com/deltagate/deltagate/dataplane/ingest"
)

func (a *API) ingress(c *call) error {
	body, size, err := c.body()
	if err != nil {
		return err
	}
	header := c.request.Header
	dids, err := a.Ingest.Ingest(c.request.Context(), &ingest.Request{
		MediaType:      httpserve.HeaderText(header, "Content-Type"),
		Name:           httpserve.HeaderText(header, "Filename"),
		DataSource:     httpserve.HeaderText(header, "Datasource"),
		Metadata:       httpserve.HeaderText(header, "Metadata"),
		Body:           body,
		Size:           size,
		IdempotencyKey: header.Get("Idempotency-Key"),
		Account:        c.caller.Account,
		Scope:          c.caller.Scope,
		Memory:         &c.memory,
	})
	if err != nil {
		return err
	}
	return c.sendText(strings.Join(dids.Strings(), ","))
}

// preflight tells NiFi's PostHTTP how it may send.
func (*API) preflight(c *call) error {
	header := c.Header()
	header.Set("Accept", "application/flowfile-v3,application/flowfile-v2")
	header.Set("Accept-Encoding", "gzip")
	header.Set("X-Nifi-Transfer-Protocol-Version", "3")
	return nil
}

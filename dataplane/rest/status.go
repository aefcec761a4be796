package rest

// StatusPath is where the status is served.
const StatusPath = "/api/v2/status"

func (a *API) status(c *call) error {
	// About what the samples of each source and sink take, as numbers and as text.
	const flowWeight = 2 << 10
	config := a.Config()
	if err := c.memory.Grow(flowWeight * (len(config.DataSources) + len(config.Sinks()))); err != nil {
		return err
	}
	status, err := a.Status.Report(c.request.Context(), c.caller.Scope, c.request.URL.Query().Get("history"))
	if err != nil {
		return err
	}
	return sendJSON(c, status)
}

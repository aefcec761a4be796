package cmd

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"runtime/debug"
	"strings"
	"sync"

	"github.com/spf13/cobra"

	"github.com/deltagate/deltagate/bundle"
	"github.com/deltagate/deltagate/dataplane/server"
)

func newServe() *cobra.Command {
	var flags serveFlags
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Take files, store them and deliver them",
		Long: `Run the data plane: take files, store them and deliver them.

Without --config there is one data source, "default", whose files go to
<data-dir>/egress-sink/default/. EGRESS_SINK_ENABLED and
EGRESS_SINK_DROP_METADATA adjust that default.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return serve(cmd.Context(), &flags, cmd.OutOrStdout(), cmd.ErrOrStderr())
		},
	}
	flags.register(cmd.Flags())
	return cmd
}

func serve(ctx context.Context, flags *serveFlags, stdout, stderr io.Writer) (err error) {
	tuneMemory()
	options, release, err := flags.options(stderr)
	defer release()
	if err != nil {
		return err
	}
	config, watch, err := flags.configuration(options.Log)
	if err != nil {
		return err
	}
	plane, err := openOnceFree(ctx, flags.lockWait, options.Log, func() (*server.Server, error) { return server.Open(ctx, options, config) })
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, plane.Close()) }()
	greet(stdout, flags, options, plane, config)

	var watching sync.WaitGroup
	defer watching.Wait()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	watching.Go(func() {
		watch(ctx, func(config *bundle.Bundle) {
			if err := plane.Configure(config); err != nil {
				options.Log.Error("part of the new configuration failed", "error", err)
			}
		})
		<-ctx.Done()
		options.Log.Info("stopping once the requests in flight have finished")
	})
	return plane.Run(ctx)
}

// tuneMemory trades memory for fewer collections, within a limit that keeps the
// process under 256 MiB. The usual variables override both.
func tuneMemory() {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(300)
	}
	if os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(170 << 20)
	}
}

// greet tells a person where the server listens, and what to try.
func greet(out io.Writer, flags *serveFlags, options server.Options, plane *server.Server, config *bundle.Bundle) {
	scheme := "http"
	if flags.tls.Cert != "" {
		scheme = "https"
	}
	url := scheme + "://" + dialable(options.Listener)
	fmt.Fprintf(out, "deltagate is listening on %s\n", url)
	fmt.Fprintf(out, "  web UI       %s/\n", url)
	if options.SinkListener != nil {
		fmt.Fprintf(out, "  Egress Sink  http://%s\n", dialable(options.SinkListener))
	}
	if options.MetricsListener != nil {
		fmt.Fprintf(out, "  metrics      http://%s/metrics\n", dialable(options.MetricsListener))
	}
	fmt.Fprintf(out, "  data         %s\n", options.DataDir)
	if len(config.DataSources) == 0 || options.AdminInBundle {
		return
	}
	credentials := ""
	if plane.NeedsCredentials() {
		token := "$DELTAGATE_ADMIN_TOKEN"
		if options.AdminToken == "" {
			token = "$(cat '" + strings.ReplaceAll(plane.AdminTokenFile(), "'", `'\''`) + "')"
		}
		credentials = ` -H "Authorization: Bearer ` + token + `"`
	}
	fmt.Fprintf(out, "\nSend a file:\n  curl %s/api/v2/deltafile/ingress%s -H 'DataSource: %s' -H 'Filename: hello.txt' -H 'Content-Type: text/plain' --data-binary 'Hello'\n\n",
		url, credentials, config.DataSources[0].Name)
}

// dialable returns an address by which this machine reaches the listener.
func dialable(listener net.Listener) string {
	if addr, ok := listener.Addr().(*net.TCPAddr); ok && addr.IP.IsUnspecified() {
		return fmt.Sprintf("localhost:%d", addr.Port)
	}
	return listener.Addr().String()
}

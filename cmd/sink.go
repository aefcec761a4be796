package cmd

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"github.com/deltagate/deltagate/api/v1alpha1"
	"github.com/deltagate/deltagate/bundle"
	"github.com/deltagate/deltagate/bundle/manifest"
	"github.com/deltagate/deltagate/dataplane/egresssink"
	"github.com/deltagate/deltagate/dataplane/httpserve"
)

type sinkFlags struct {
	dir, listen, apiListen, apiToken string
	retention                        string
	dropMetadata                     bool
	lockWait                         time.Duration
	log                              logFlags
}

func newSink() *cobra.Command {
	var f sinkFlags
	cmd := &cobra.Command{
		Use:   "sink",
		Short: "Run an Egress Sink, which writes files into a directory",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			log, err := f.log.logger(cmd.ErrOrStderr())
			if err == nil && !cmd.Flags().Changed("drop-metadata") {
				f.dropMetadata, err = envSwitch("EGRESS_SINK_DROP_METADATA", false)
			}
			if err != nil {
				return err
			}
			tuneMemory()
			return f.run(cmd.Context(), log)
		},
	}
	cmd.PersistentFlags().StringVar(&f.dir, "dir", "data/egress-sink", "the sink's directory")
	flags := cmd.Flags()
	flags.StringVar(&f.listen, "listen", "127.0.0.1:8081", "address of DeltaFi's endpoints, which ask for no credentials")
	flags.StringVar(&f.apiListen, "api-listen", "", "address of the private API (default off)")
	flags.StringVar(&f.apiToken, "api-token", "", "bearer token of the private API; best given as DELTAGATE_API_TOKEN")
	flags.BoolVar(&f.dropMetadata, "drop-metadata", false, "write no metadata files (also EGRESS_SINK_DROP_METADATA)")
	flags.StringVar(&f.retention, "retention", string(v1alpha1.Forever), "`age` at which a file is removed, such as 72h or 7d")
	registerLockWait(flags, &f.lockWait)
	f.log.register(flags)
	cmd.AddCommand(newSinkLs(&f.dir), newSinkCat(&f.dir))
	return cmd
}

func (f *sinkFlags) run(ctx context.Context, log *slog.Logger) (err error) {
	// The operator reads the same Secret in the same way.
	withAPI, token := !isOff(f.apiListen), strings.TrimSpace(manifest.SecretText([]byte(f.apiToken)))
	if withAPI && token == "" {
		return usagef("--api-listen needs a token; set DELTAGATE_API_TOKEN")
	}
	retention, err := v1alpha1.Age(f.retention).Parse()
	if err != nil {
		return usagef("--retention: %w", err)
	}
	if retention == bundle.Forever {
		retention = 0
	}
	public, err := net.Listen("tcp", f.listen)
	if err != nil {
		return fmt.Errorf("--listen: %w", err)
	}
	defer public.Close()
	var api net.Listener
	if withAPI {
		if api, err = net.Listen("tcp", f.apiListen); err != nil {
			return fmt.Errorf("--api-listen: %w", err)
		}
		defer api.Close()
	}
	sink, err := openOnceFree(ctx, f.lockWait, log, func() (*egresssink.Sink, error) {
		return egresssink.Open(egresssink.Options{Dir: f.dir, DropMetadata: f.dropMetadata, Retention: retention, Log: log})
	})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, sink.Close()) }()

	handler := httpserve.GuardLoopback(public, sink.Handler())
	servers, ctx := errgroup.WithContext(ctx)
	servers.Go(func() error { return httpserve.Serve(ctx, public, handler, log) })
	log.Info("the sink is listening", "address", public.Addr().String(), "dir", f.dir)
	if withAPI {
		servers.Go(func() error { return httpserve.Serve(ctx, api, sink.APIHandler(token), log) })
		log.Info("the private API is listening", "address", api.Addr().String())
	}
	return servers.Wait()
}

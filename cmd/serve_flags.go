package cmd

import (
	"crypto/tls"
	"fmt"
	"io"
	"log/slog"
	"net"
	"os"
	"time"

	"github.com/spf13/pflag"

	"github.com/deltagate/deltagate/bundle"
	"github.com/deltagate/deltagate/dataplane/auth"
	"github.com/deltagate/deltagate/dataplane/backend"
	"github.com/deltagate/deltagate/dataplane/httpserve"
	"github.com/deltagate/deltagate/dataplane/server"
)

type serveFlags struct {
	listen, sinkListen, metricsListen string
	location                          backend.Location
	config, bundle                    string
	sinkURLs                          map[string]string
	sinkToken                         string
	auth, adminToken, auditLog        string
	trustedProxies                    []string
	lockWait                          time.Duration
	tls                               httpserve.TLSFiles
	log                               logFlags
}

func (f *serveFlags) register(flags *pflag.FlagSet) {
	flags.StringVar(&f.listen, "listen", "127.0.0.1:8080", "`address` of the API")
	flags.StringVar(&f.sinkListen, "sink-listen", "127.0.0.1:8081", "`address` of the EgressSink named egress-sink, or off")
	flags.StringVar(&f.metricsListen, "metrics-listen", "off", "`address` of /metrics, or off")
	registerLocation(flags, &f.location)
	flags.StringVar(&f.config, "config", "", "manifest `file` or directory, reloaded when it changes")
	flags.StringVar(&f.bundle, "bundle", "", "compiled bundle `file`, as the operator writes it, in place of --config")
	flags.StringToStringVar(&f.sinkURLs, "sink-url", nil, "`NAME=URL` of the private API of an EgressSink that runs as its own process")
	flags.StringVar(&f.sinkToken, "sink-token", "", "`token` for those private APIs")
	flags.StringVar(&f.auth, "auth", string(auth.Auto), "`mode`: auto (open on loopback until there is an Account), required or none")
	flags.StringVar(&f.adminToken, "admin-token", "", "administrator's `token` (default: made and kept in <data-dir>/_store/admin-token)")
	flags.StringVar(&f.auditLog, "audit-log", "", "`file` to append the audit log to, as JSON lines (default: with the other logs)")
	flags.StringSliceVar(&f.trustedProxies, "trusted-proxies", nil, "`networks` of the proxies whose X-Forwarded-For is believed")
	flags.StringVar(&f.tls.Cert, "tls-cert", "", "PEM certificate `file` of the API, reloaded when it changes")
	flags.StringVar(&f.tls.Key, "tls-key", "", "PEM key `file` of that certificate")
	flags.StringVar(&f.tls.ClientCA, "tls-client-ca", "", "PEM `file` of the CAs that issue client certificates")
	registerLockWait(flags, &f.lockWait)
	f.log.register(flags)
}

// options opens what the flags name. Call release even after an error.
func (f *serveFlags) options(stderr io.Writer) (options server.Options, release func(), err error) {
	var opened []io.Closer
	release = func() {
		for _, closer := range opened {
			_ = closer.Close() // a listener that has served is closed already
		}
	}
	options = server.Options{Location: f.location, AdminToken: f.adminToken, AdminInBundle: f.bundle != ""}
	if options.Log, err = f.log.logger(stderr); err != nil {
		return options, release, err
	}
	if options.Auth, err = auth.ParseMode(f.auth); err != nil {
		return options, release, usagef("--auth: %w", err)
	}
	for _, text := range f.trustedProxies {
		prefix, err := bundle.ParseNetwork(text)
		if err != nil {
			return options, release, usagef("--trusted-proxies: %w", err)
		}
		options.TrustedProxies = append(options.TrustedProxies, prefix)
	}

	// No --log-level silences the audit log.
	options.Audit, _ = (&logFlags{level: "info", format: f.log.format}).logger(stderr)
	if f.auditLog != "" {
		file, err := os.OpenFile(f.auditLog, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
		if err != nil {
			return options, release, fmt.Errorf("--audit-log: %w", err)
		}
		options.Audit, opened = slog.New(slog.NewJSONHandler(file, nil)), append(opened, file)
	}

	for _, l := range []struct {
		flag, address string
		listener      *net.Listener
	}{
		{"--listen", f.listen, &options.Listener},
		{"--sink-listen", f.sinkListen, &options.SinkListener},
		{"--metrics-listen", f.metricsListen, &options.MetricsListener},
	} {
		if *l.listener, err = listenUnlessOff(l.flag, l.address); err != nil {
			return options, release, err
		}
		if *l.listener != nil {
			opened = append(opened, *l.listener)
		}
	}
	if options.Listener == nil {
		return options, release, usagef("--listen needs an address, such as 127.0.0.1:8080")
	}
	options.TLS, err = f.secure(options.Log)
	return options, release, err
}

func (f *serveFlags) secure(log *slog.Logger) (*tls.Config, error) {
	if f.tls == (httpserve.TLSFiles{}) {
		return nil, nil
	}
	if f.tls.Cert == "" || f.tls.Key == "" {
		return nil, usagef("TLS needs both --tls-cert and --tls-key")
	}
	return f.tls.Config(log)
}

func isOff(address string) bool { return address == "" || address == "off" }

// listenUnlessOff returns nil for a listener that is switched off.
func listenUnlessOff(flag, address string) (net.Listener, error) {
	if isOff(address) {
		return nil, nil
	}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("%w; choose another address with %s", err, flag)
	}
	return listener, nil
}

func registerDataDir(flags *pflag.FlagSet, dir *string) {
	flags.StringVar(dir, "data-dir", "data", "`directory` of the embedded store and of each EgressSink")
}

func registerLocation(flags *pflag.FlagSet, location *backend.Location) {
	registerDataDir(flags, &location.DataDir)
	flags.StringVar(&location.DatabaseURL, "database-url", "", "`URL` of a shared store's PostgreSQL: postgres://USER:PASSWORD@HOST/DATABASE")
	flags.StringVar(&location.ObjectStoreURL, "object-store-url", "", "`URL` of a shared store's content: s3://BUCKET/PREFIX?endpoint=...&region=...")
}

package cmd

import (
	"context"
	"errors"
	"log/slog"
	"net/url"
	"slices"

	"github.com/deltagate/deltagate/bundle"
	"github.com/deltagate/deltagate/bundle/manifest"
)

// watchFunc calls apply with each new configuration. It returns when ctx ends,
// or at once if there can be none.
type watchFunc func(ctx context.Context, apply func(*bundle.Bundle))

// configuration returns the first bundle, and the way to learn of later ones.
func (f *serveFlags) configuration(log *slog.Logger) (*bundle.Bundle, watchFunc, error) {
	first, watch, err := f.manifests(log)
	if err == nil {
		err = f.checkSinkURLs(first)
	}
	if err != nil {
		return nil, nil, err
	}
	return f.withSinkURLs(first), func(ctx context.Context, apply func(*bundle.Bundle)) {
		watch(ctx, func(next *bundle.Bundle) { apply(f.withSinkURLs(next)) })
	}, nil
}

func (f *serveFlags) manifests(log *slog.Logger) (*bundle.Bundle, watchFunc, error) {
	switch {
	case f.config != "" && f.bundle != "":
		return nil, nil, usagef("give --config or --bundle, not both")
	case f.config != "":
		watcher, first, err := manifest.NewWatcher(f.config, log)
		return first, watcher.Run, err
	case f.bundle != "":
		watcher, first, err := manifest.NewCompiledWatcher(f.bundle, log)
		return first, watcher.Run, err
	}
	enabled, enabledErr := envSwitch("EGRESS_SINK_ENABLED", true)
	drop, dropErr := envSwitch("EGRESS_SINK_DROP_METADATA", false)
	return manifest.Default(enabled, drop), func(context.Context, func(*bundle.Bundle)) {}, errors.Join(enabledErr, dropErr)
}

func (f *serveFlags) checkSinkURLs(config *bundle.Bundle) error {
	for name, address := range f.sinkURLs {
		switch parsed, err := url.Parse(address); {
		case err != nil || parsed.Host == "" || parsed.Scheme != "http" && parsed.Scheme != "https":
			return usagef("--sink-url: the URL of %q must be like http://HOST:PORT", name)
		case !slices.ContainsFunc(config.EgressSinks, func(sink bundle.EgressSink) bool { return sink.Name == name }):
			return usagef("--sink-url: no EgressSink is named %q", name)
		case f.sinkToken == "":
			return usagef("--sink-url needs --sink-token, the sink's --api-token")
		}
	}
	return nil
}

func (f *serveFlags) withSinkURLs(config *bundle.Bundle) *bundle.Bundle {
	changed := *config
	changed.EgressSinks = slices.Clone(config.EgressSinks)
	for i, sink := range changed.EgressSinks {
		if address, remote := f.sinkURLs[sink.Name]; remote {
			changed.EgressSinks[i].URL, changed.EgressSinks[i].Token = address, f.sinkToken
		}
	}
	return &changed
}

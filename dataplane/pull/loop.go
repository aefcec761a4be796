package pull

import (
	"fmt"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/minio/minio-go/v7/pkg/s3utils"

	"github.com/deltagate/deltagate/bundle"
	"github.com/deltagate/deltagate/dataplane/egresssink"
)

// refuseLoop fails if what a source delivers to a bucket would be pulled by it
// again, directly or by way of other sources, each time under a longer name.
func refuseLoop(config *bundle.Bundle, source *bundle.DataSource) error {
	if source.Pull.S3 == nil {
		return nil
	}
	for _, first := range source.Routes {
		var reached []*bundle.DataSource
		for routes := []bundle.Route{first}; len(routes) > 0; routes = routes[1:] {
			for _, puller := range pullersOf(config, routes[0]) {
				if puller == source {
					return fmt.Errorf("the files of route %q would come back through this pull, and go round for ever; "+
						"give the pull or the DataSink %q another prefix", first.Name, first.To.Name)
				}
				if !slices.Contains(reached, puller) {
					reached, routes = append(reached, puller), append(routes, puller.Routes...)
				}
			}
		}
	}
	return nil
}

// pullersOf returns the sources that pull from where route writes.
func pullersOf(config *bundle.Bundle, route bundle.Route) (pullers []*bundle.DataSource) {
	sink := slices.IndexFunc(config.DataSinks, func(sink bundle.DataSink) bool { return sink.S3 != nil && sink.Ref() == route.To })
	if sink < 0 {
		return nil
	}
	written := folderOf(config.DataSinks[sink].S3.URL) + path.Dir(egresssink.Key(route.Flow, "file")) + "/"
	for i, source := range config.DataSources {
		if source.Pull == nil || source.Pull.S3 == nil {
			continue
		}
		// Names may hold slashes, so a route reaches every folder below its own.
		if read := folderOf(source.Pull.S3.URL); strings.HasPrefix(written, read) || strings.HasPrefix(read, written) {
			pullers = append(pullers, &config.DataSources[i])
		}
	}
	return pullers
}

// folderOf spells the server, bucket and prefix of an s3:// URL in one way, ending in a slash.
func folderOf(address string) string {
	at, _ := bundle.ParseBucketURL(address, "") // its pull or sink reports the error
	host := strings.TrimSuffix(strings.TrimSuffix(strings.ToLower(at.Host), ":443"), ":80")
	if s3utils.IsAmazonEndpoint(url.URL{Host: host}) {
		host = "s3.amazonaws.com" // a bucket's name is the same in all regions
	}
	return host + "/" + at.Name + "/" + at.Prefix
}

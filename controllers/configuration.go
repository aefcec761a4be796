package controllers

import (
	"slices"
	"strings"

	"github.com/deltagate/deltagate/api/v1alpha1"
	"github.com/deltagate/deltagate/bundle"
	"github.com/deltagate/deltagate/bundle/manifest"
)

// configuration is the bundle, and what is wrong with the resources that it was made of.
type configuration struct {
	bundle *bundle.Bundle
	// previous is the one that was published before it.
	previous *bundle.Bundle
	problems map[manifest.ID][]manifest.Problem
	// tooLarge holds the resources whose spec did not fit.
	tooLarge map[manifest.ID]bool
}

// compile leaves out a sink without an address, which the data plane would run itself.
func (p *pass) compile(sinks map[string]sinkAddress, volumes pullVolumes) *configuration {
	resources, previous := p.resources, p.published()
	resources.Cluster, resources.LastGood = p.cluster(volumes), previous.DataSources
	resources.EgressSinks = slices.DeleteFunc(slices.Clone(resources.EgressSinks), func(sink *v1alpha1.EgressSink) bool {
		return sinks[sink.Name] == sinkAddress{}
	})
	b, problems := manifest.Compile(resources, func(name string) (map[string][]byte, bool) {
		data, v := p.secret(name)
		return data, v.ok()
	})
	for i, sink := range b.EgressSinks {
		b.EgressSinks[i].URL, b.EgressSinks[i].Token = sinks[sink.Name].url, sinks[sink.Name].token
	}
	config := &configuration{bundle: b, previous: previous, problems: map[manifest.ID][]manifest.Problem{}}
	for _, problem := range problems {
		// Compilation cannot tell a missing Secret from one without the label.
		if problem.Secret != "" {
			_, v := p.secret(problem.Secret)
			problem.Reason, problem.Message = manifest.Reason(v.reason), v.message
		}
		config.problems[problem.Resource] = append(config.problems[problem.Resource], problem)
	}
	return config
}

// verdict lists all problems of a resource, errors first, under the reason of the first that keeps it from working.
func (c *configuration) verdict(id manifest.ID) verdict {
	var v verdict
	var messages []string
	warnings := slices.DeleteFunc(slices.Clone(c.problems[id]), func(p manifest.Problem) bool { return !p.Warning() })
	failures := slices.DeleteFunc(slices.Clone(c.problems[id]), manifest.Problem.Warning)
	for _, problem := range slices.Concat(failures, warnings) {
		// A source whose files or pull only wait does not work as written.
		works := problem.Warning() && problem.Reason != manifest.ReasonSinkNotFound && problem.Reason != manifest.ReasonVolumeNotFound
		if v.reason == "" || v.works && !works {
			v = verdict{reason: string(problem.Reason), works: works}
		}
		messages = append(messages, problem.Field+": "+problem.Message)
	}
	v.message = strings.Join(messages, ". ")
	return v
}

func (c *configuration) overflow() verdict {
	if len(c.tooLarge) == 0 {
		return verdict{}
	}
	var names []string
	for id := range c.tooLarge {
		names = append(names, id.String())
	}
	slices.Sort(names)
	return trouble(v1alpha1.ReasonBundleTooLarge, "the configuration must fit in a Secret of 1 MiB, which has no room for the spec of %s", strings.Join(names, ", "))
}

package manifest

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/deltagate/deltagate/api/v1alpha1"
	"github.com/deltagate/deltagate/bundle"
)

// The headers that each kind of pull sets, or that would make it take part of a file for the whole.
var (
	fetchHeaders = []string{"If-None-Match", "If-Modified-Since", "Range"}
	hookHeaders  = []string{"Deltagate-Cursor", "Deltagate-Data-Source", "Range"}
)

// pull returns nil for one that has any problem. The source still takes the files that are sent to it.
func (c *compiler) pull(at place, source *v1alpha1.DataSource) *bundle.Pull {
	spec, before := source.Spec.Pull, len(c.problems)
	if spec == nil {
		return nil
	}
	out := &bundle.Pull{Schedule: spec.Schedule, TimeZone: spec.TimeZone}
	if trigger := source.Annotations[v1alpha1.AnnotationRunNow]; trigger != "" {
		// An annotation may be 256 KiB long, and only its changes matter.
		out.Trigger = bundle.HashSecret(trigger)[:16]
	}
	if _, err := out.Timetable(); err != nil {
		c.refuse(at, "%v", err)
	}
	switch {
	case spec.HTTP != nil:
		out.HTTP = new(c.endpoint(at.in("http"), *spec.HTTP, fetchHeaders))
	case spec.Hook != nil:
		out.Hook = new(c.endpoint(at.in("hook"), *spec.Hook, hookHeaders))
	case spec.S3 != nil:
		out.S3 = &bundle.BucketPull{Bucket: c.bucket(at.in("s3"), spec.S3.Bucket), DeleteAfter: spec.S3.DeleteAfter}
	default:
		out.Directory = c.directory(at.in("directory"), spec.Directory)
		applied := lastApplied(source).Pull.Directory
		c.refuseNull(at.in("directory.subPath"), applied.SubPath, spec.Directory.SubPath == "")
		c.refuseNull(at.in("directory.include"), applied.Include, spec.Directory.Include == nil)
	}
	if len(c.problems) == before {
		return out
	}
	for i := before; i < len(c.problems); i++ {
		if c.problems[i].Reason == ReasonInvalid {
			c.problems[i].Reason = ReasonPullInvalid
		}
	}
	return nil
}

func (c *compiler) directory(at place, spec *v1alpha1.DirectoryPull) *bundle.DirectoryPull {
	out := &bundle.DirectoryPull{
		Root: c.root(at, spec), Include: c.globs(at.in("include"), spec.Include), Exclude: c.globs(at.in("exclude"), spec.Exclude),
		StableFor: c.duration(at.in("stableFor"), spec.StableFor), DeleteAfter: spec.DeleteAfter,
	}
	if subPath := path.Clean(spec.SubPath); subPath != "." {
		out.SubPath = subPath
	}
	return out
}

func (c *compiler) root(at place, spec *v1alpha1.DirectoryPull) string {
	switch {
	case spec.Path != "" && c.cluster == nil:
		return spec.Path
	case spec.Path != "":
		c.refuse(at.in("path"), "in a cluster a pull never reads the pod's own files; name one of the DataPlane's volumes")
		return ""
	case c.cluster == nil:
		c.report(at.id, at.in("volume").field, ReasonVolumeNotFound, "only a cluster has volumes; elsewhere this pull does not run, and needs a path")
		return ""
	}
	volume, mounted := c.cluster.Volumes[string(spec.Volume)]
	if !mounted {
		c.report(at.id, at.in("volume").field, ReasonVolumeNotFound,
			fmt.Sprintf("the DataPlane has no usable volume %q; the pull does not run until it has", spec.Volume))
	} else if volume.ReadOnly && spec.DeleteAfter {
		c.refuse(at.in("deleteAfter"), "needs readOnly: false on the DataPlane's volume %q", spec.Volume)
	}
	return volume.Path
}

// globs refuses those that could match no file, since such an exclusion would spare none from deleteAfter.
func (c *compiler) globs(at place, globs []string) []string {
	for i, glob := range globs {
		item := place{at.id, fmt.Sprintf("%s[%d]", at.field, i)}
		switch {
		case !doublestar.ValidatePattern(glob):
			c.refuse(item, "%q is not a glob; is a ] or } missing?", glob)
		case slices.ContainsFunc(strings.Split(glob, "/"), func(part string) bool { return part == "" || part == "." || part == ".." }):
			c.refuse(item, "%q matches no file; write it like *.csv, or like tmp/** for all in a directory", glob)
		}
	}
	if len(globs) == 0 {
		return nil
	}
	return slices.Clone(globs)
}

package v1alpha1

// AnnotationRunNow on a DataSource runs its pull once, whenever the annotation gets a new value.
const AnnotationRunNow = "deltagate.io/run-now"

// Pull makes a DataSource fetch files.
// +kubebuilder:validation:XValidation:rule="[has(self.http), has(self.hook), has(self.s3), has(self.directory)].exists_one(given, given)",message="must have exactly one of http, hook, s3 and directory"
type Pull struct {
	// Schedule is five cron fields, a word such as @hourly, or an interval such as "@every 1m".
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=256
	// +required
	Schedule string `json:"schedule"`

	// TimeZone is the schedule's, as an IANA name such as Europe/Paris. Defaults to UTC.
	// +kubebuilder:validation:MaxLength=64
	// +optional
	TimeZone string `json:"timeZone,omitempty"`

	// HTTP fetches one URL, and takes it when it has changed.
	// +optional
	HTTP *Endpoint `json:"http,omitempty"`

	// Hook asks a server of yours for the files that follow a cursor.
	// +optional
	Hook *Endpoint `json:"hook,omitempty"`

	// S3 takes the new and changed objects under a prefix.
	// +optional
	S3 *BucketPull `json:"s3,omitempty"`

	// Directory takes the new and changed files of a tree.
	// +optional
	Directory *DirectoryPull `json:"directory,omitempty"`
}

// BucketPull takes the new and changed objects under a prefix.
type BucketPull struct {
	Bucket `json:",inline"`

	// DeleteAfter removes an object once it is stored here. Defaults to false.
	// +optional
	DeleteAfter bool `json:"deleteAfter,omitempty"`
}

// DirectoryPull takes the new and changed files of a tree.
// +kubebuilder:validation:XValidation:rule="has(self.volume) != has(self.path)",message="must have exactly one of volume (in a cluster) and path (outside one)"
// +kubebuilder:validation:XValidation:rule="size(dyn(self)) == size([has(self.volume), has(self.path), has(self.subPath), has(self.include), has(self.exclude), has(self.stableFor), has(self.deleteAfter)].filter(given, given))",message="subPath or include has no value; leave the field out to take every file"
type DirectoryPull struct {
	// Volume names one of the DataPlane's volumes.
	// +optional
	Volume Name `json:"volume,omitempty"`

	// Path is a directory, absolute or relative to the manifest's own. It is refused in a cluster.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=4096
	// +optional
	Path string `json:"path,omitempty"`

	// SubPath is the tree's place within the volume or path. Defaults to all of it.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=1024
	// +kubebuilder:validation:XValidation:rule="!self.matches('^/|(^|/)[.][.](/|$)|[[:cntrl:]]')",message="must be a relative path such as in or eu/in, with no .. in it"
	// +nullable
	// +optional
	SubPath string `json:"subPath,omitempty"`

	// Include limits the pull to files that match one of these globs. A glob without a slash,
	// such as *.csv, is for a file's own name; any other, such as eu/**, is for its path in the tree.
	// +listType=atomic
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=64
	// +kubebuilder:validation:items:MaxLength=256
	// +nullable
	// +optional
	Include []string `json:"include,omitempty"`

	// Exclude leaves out the files that match one of these globs.
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=64
	// +kubebuilder:validation:items:MaxLength=256
	// +optional
	Exclude []string `json:"exclude,omitempty"`

	// StableFor is how long a file must have stayed as it is. Defaults to 5s.
	// +kubebuilder:default="5s"
	// +optional
	StableFor Duration `json:"stableFor,omitempty"`

	// DeleteAfter removes a file once it is stored here. Its volume must not be readOnly. Defaults to false.
	// +optional
	DeleteAfter bool `json:"deleteAfter,omitempty"`
}

package v1alpha1

// Python supplies the code of a processor that is written against NiFi's Python
// API. Only workers run it, so its mistakes show in status when a worker starts.
// +kubebuilder:validation:XValidation:rule="(has(self.inline) ? 1 : 0) + (has(self.configMapKeyRef) ? 1 : 0) + (has(self.configMapRef) ? 1 : 0) + (has(self.path) ? 1 : 0) == 1",message="set exactly one of inline, configMapKeyRef, configMapRef and path"
type Python struct {
	// Inline is the source of one file.
	// +optional
	Inline string `json:"inline,omitempty"`

	// ConfigMapKeyRef is the entry of a ConfigMap that holds one file.
	// +optional
	ConfigMapKeyRef *KeyRef `json:"configMapKeyRef,omitempty"`

	// ConfigMapRef is a ConfigMap whose entries are the files of a package.
	// +optional
	ConfigMapRef *NameRef `json:"configMapRef,omitempty"`

	// Path is a file or a folder in the worker's image.
	// +optional
	Path string `json:"path,omitempty"`

	// InstallDependencies has pip install what ProcessorDetails.dependencies and
	// requirements.txt list, once, onto each worker's volume.
	// +optional
	InstallDependencies bool `json:"installDependencies,omitempty"`

	// Timeout is how long one call may take before its process is replaced. The default is "5 mins".
	// +optional
	Timeout string `json:"timeout,omitempty"`
}

// NameRef names an object that has to exist.
type NameRef struct {
	// Name is the object's name.
	// +kubebuilder:validation:MinLength=1
	Name string `json:"name"`
}

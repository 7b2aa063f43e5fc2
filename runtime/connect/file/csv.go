package file

// A csvLayout is what has been learned about a CSV file. It is stored in checkpoints.
type csvLayout struct {
	Delimiter string   `json:"delimiter,omitempty"`
	Header    []string `json:"header,omitempty"`
}

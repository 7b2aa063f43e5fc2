package app

// Own mentions generated types, of which topoc knows only some while it reads this.
type Own struct {
	Color Color
	task  *SrcTask `topo:"-"`
	Flag  bool
}

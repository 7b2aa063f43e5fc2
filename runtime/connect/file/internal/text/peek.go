package text

const (
	// windowSize is small, because a string that stays in use holds all of its window.
	windowSize = 512
	// maxPeekSize leaves long lines, which gain nothing from a window, to [Reader.Line].
	maxPeekSize = 8 << 10
)

// A window is a copy of some lines of the buffer. Their strings share it, since an
// allocation for each would cost as much as splitting it.
type window struct {
	text  string
	start int // in the buffer
}

// PeekLine is the quick way to start the usual record. It returns the next line if
// that is short, whole and known to be text, and needs no other care. Otherwise it
// returns "", and the line is for [Reader.Line].
func (r *Reader) PeekLine() string {
	start := r.start
	if r.cursor != start || r.mark.Seam != seamNone {
		return ""
	}
	// A line end that is the buffer's last byte could be half of a CRLF.
	end := r.findLineEnd()
	if end >= min(r.checked, len(r.buf)-1) || end-start > min(r.config.Limit, maxPeekSize) || r.buf[start] == bom[0] {
		return ""
	}
	w := &r.window
	if start < w.start || end > w.start+len(w.text) {
		w.text, w.start = string(r.buf[start:max(end, min(start+windowSize, len(r.buf)))]), start
	}
	return w.text[start-w.start : end-w.start]
}

// TakeLine makes the line that PeekLine has just returned the pending record.
func (r *Reader) TakeLine() {
	next := r.scanned + 1
	if r.buf[next-1] == '\r' && r.buf[next] == '\n' {
		next++
	}
	r.cursor, r.scanned, r.pendingLines = next, next, 1
}

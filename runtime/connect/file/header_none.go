package file

import (
	"errors"
	"fmt"
	"strings"
)

// findDelimiter handles a row of a file that has no header, until one shows what
// the delimiter is: the only one that splits it into a tuple.
func (p *csvParser[T]) findDelimiter() error {
	s, delimiters := &p.search, p.delimiters()
	if len(p.names) == 1 {
		delimiters = delimiters[:1]
	}
	for ; s.tried < len(delimiters); s.tried++ {
		delimiter := delimiters[s.tried]
		row, err := p.readRow(delimiter, anyLines)
		if _, unsplit := errors.AsType[quoteError](err); err != nil && !unsplit {
			return p.rejectUnsplit(err)
		}
		if declared, ok := declaredDelimiter(string(p.text.Pending())); ok && err == nil && p.text.LineNumber() == 1 {
			if p.options.delimiter == 0 {
				*p.layout = p.layoutOf(declared, nil)
			}
			p.text.Accept()
			return nil
		}
		if g := (guess{delimiter: delimiter, cells: p.splitter.Len()}); g.beats(s.best) {
			s.best = g
		}
		if err == nil && (len(delimiters) == 1 || p.makesTuple(row)) {
			s.fits = append(s.fits, p.layoutOf(delimiter, row))
		}
		p.rewind()
	}
	best, fits := s.best, s.fits
	*s = headerSearch{}
	switch len(fits) {
	case 0:
		return p.nextRow(best.delimiter)
	case 1:
		*p.layout = fits[0]
		return p.nextRow(p.layout.Delimiter)
	}
	p.rewindToFirstLine()
	return p.fault(wholeRecord, fmt.Errorf("both %q and %q could be the delimiter; set file.Delimiter", fits[0].Delimiter, fits[1].Delimiter))
}

func (p *csvParser[T]) makesTuple(row []string) bool {
	_, notText := p.text.CheckPending()
	return notText == nil && len(row) > 1 && !p.isBlank(row) && p.decode(row) == nil
}

func (p *csvParser[T]) tooFewCells(row []string) error {
	err := fmt.Errorf("the row ends after %d of the %d columns %s", len(row), len(p.names), strings.Join(p.names, ", "))
	if len(row) == 1 && p.layout.Width == 0 {
		return p.adviseDelimiter(err)
	}
	return err
}

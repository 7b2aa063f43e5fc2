package secret

type Trace struct{ Span int16 }

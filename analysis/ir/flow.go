package ir

// Flow is what package holds keeps with a function, so that it goes when the function does.
type Flow = any

// Note keeps a value with f.
func (f *Func) Note(v any) { f.flow.Store(&v) }

// Noted returns the value of the last Note, or nil.
func (f *Func) Noted() any {
	if v := f.flow.Load(); v != nil {
		return *v
	}
	return nil
}

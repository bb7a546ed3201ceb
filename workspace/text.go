package workspace

// ReadText reads a file without parsing it or keeping its byte order mark. Its error is a *ReadError.
func ReadText(path string) ([]byte, error) { return readSetting(path) }

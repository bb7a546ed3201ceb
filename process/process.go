// Package process starts the user's programs so that they can be stopped, and so that none outlives zvalens.
package process

FROM golang:1.26-alpine AS build
WORKDIR /src
COPY . .
RUN CGO_ENABLED=0 GOTOOLCHAIN=auto go build -trimpath -ldflags '-s -w' -o /out/zvalens .

FROM alpine:3
# Git is for --diff. A mounted project belongs to another user, which Git refuses unless told.
RUN apk add --no-cache git && git config --system --add safe.directory /app
COPY --from=build /out/zvalens /usr/local/bin/zvalens
WORKDIR /app
ENTRYPOINT ["zvalens"]
CMD ["check"]

openapi: 3.0.3
info:
  title: deltagate
  version: "2"
  description: >-
    Takes files, keeps them durably and delivers them onward. The paths under
    /api/v2 are compatible with DeltaFi's. Each operation names the permission
    that it needs in x-permission; Admin grants them all. An account that is
    limited to some data sources finds no file of any other.
  license: {name: Apache-2.0}
servers:
  - url: /
security:
  - token: []
  - password: []
  - {} # a client certificate, a sender's network, or an open server
paths:
  /api/v2/deltafile/ingress:
    post:
      operationId: ingress
      summary: Store one file, or a stream of NiFi FlowFiles, all or nothing
      x-permission: DeltaFileIngress
      parameters:
        - {name: Filename, in: header, description: "Else `filename` in Metadata, else the FlowFile's attribute. At most 4 KiB.", schema: {type: string}}
        - {name: DataSource, in: header, description: "Else `dataSource` in Metadata, else the FlowFile's attribute.", schema: {type: string}}
        - {name: Metadata, in: header, description: "A JSON object. A value that is not a string is stored as its JSON text.", schema: {type: string}}
        - {name: Idempotency-Key, in: header, description: "For 24 hours, a repeat returns the first DIDs and stores nothing.", schema: {type: string}}
        - {name: Content-Encoding, in: header, schema: {type: string, enum: [gzip, identity]}}
      requestBody:
        description: >-
          The content, under its own media type; or FlowFiles, as
          application/flowfile-v3, -v2 or -v1. With the parameter
          `unpack=deltagate` on such a type, the attributes `deltagate.name` and
          `deltagate.mediaType` are each file's name and media type, and are not
          stored as metadata. Only the Filename header overrides that name.
        content:
          "*/*": {schema: {$ref: "#/components/schemas/Bytes"}}
      responses:
        "200":
          description: Content and records are durable. The DIDs, in stream order, joined by commas.
          content:
            text/plain: {schema: {type: string, pattern: "^[0-9a-f-]{36}(,[0-9a-f-]{36})*$"}}
        "400": {$ref: "#/components/responses/Text"}
        "401": {$ref: "#/components/responses/Text"}
        "403": {$ref: "#/components/responses/Text"}
        "413": {$ref: "#/components/responses/Text"}
        "415": {$ref: "#/components/responses/Text"}
        "422": {$ref: "#/components/responses/Text"}
        "429": {$ref: "#/components/responses/Text"}
        "500": {$ref: "#/components/responses/Text"}
        "503": {$ref: "#/components/responses/Text"}
    head:
      operationId: preflight
      summary: Tell NiFi's PostHTTP how it may send
      x-permission: DeltaFileIngress
      responses:
        "200":
          description: The formats that ingress prefers.
          headers:
            Accept: {required: true, schema: {type: string}}
            Accept-Encoding: {required: true, schema: {type: string}}
            x-nifi-transfer-protocol-version: {required: true, schema: {type: integer}}
        "401": {description: Credentials are missing or wrong.}
        "403": {description: The permission is missing.}
  /api/v2/deltafile/{did}:
    get:
      operationId: show
      summary: Read a file's record
      x-permission: DeltaFileMetadataView
      parameters: [{$ref: "#/components/parameters/did"}]
      responses:
        "200":
          description: The record.
          content:
            application/json: {schema: {$ref: "#/components/schemas/DeltaFile"}}
        4XX: {$ref: "#/components/responses/Failure"}
        5XX: {$ref: "#/components/responses/Failure"}
  /api/v2/deltafile/{did}/history:
    get:
      operationId: history
      summary: Read a file's record in DeltaFi's form, with its flows
      x-permission: DeltaFileMetadataView
      parameters: [{$ref: "#/components/parameters/did"}]
      responses:
        "200":
          description: The record, as an export has it.
          content:
            application/json: {schema: {type: object, required: [did, flows]}}
        4XX: {$ref: "#/components/responses/Failure"}
        5XX: {$ref: "#/components/responses/Failure"}
  /api/v2/deltafile/{did}/content:
    parameters: [{$ref: "#/components/parameters/did"}]
    get:
      operationId: fileContent
      summary: Read the content with which a file came in
      x-permission: DeltaFileContentView
      parameters:
        - {name: Range, in: header, description: One range of bytes., schema: {type: string}}
      responses:
        "200": {$ref: "#/components/responses/Content"}
        "206": {$ref: "#/components/responses/Content"}
        "416": {$ref: "#/components/responses/Text"}
        4XX: {$ref: "#/components/responses/Failure"}
        5XX: {$ref: "#/components/responses/Failure"}
    head:
      operationId: fileContentHeaders
      summary: Read the content's size, type and name
      x-permission: DeltaFileContentView
      responses:
        "200": {description: The headers of the content.}
        4XX: {description: As for GET.}
  /api/v2/deltafile/search:
    post:
      operationId: search
      summary: List the files that match a filter, newest first
      x-permission: DeltaFileMetadataView
      requestBody:
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              properties:
                filter: {$ref: "#/components/schemas/Filter"}
                limit: {type: integer, minimum: 1, maximum: 1000, default: 100}
                cursor: {type: string, description: From the previous page.}
      responses:
        "200":
          description: One page, which may be shorter than the limit. Only the last has no cursor.
          content:
            application/json:
              schema:
                type: object
                additionalProperties: false
                required: [deltaFiles]
                properties:
                  deltaFiles: {type: array, items: {$ref: "#/components/schemas/DeltaFile"}}
                  cursor: {type: string}
        4XX: {$ref: "#/components/responses/Failure"}
        5XX: {$ref: "#/components/responses/Failure"}
  /api/v2/content:
    get:
      operationId: contentByQuery
      summary: Read any content in a file's history
      x-permission: DeltaFileContentView
      parameters:
        - {name: content, in: query, required: true, description: A ContentRequest as JSON in standard base64., schema: {type: string}}
      responses: &content
        "200": {$ref: "#/components/responses/Content"}
        "206": {$ref: "#/components/responses/Content"}
        "416": {$ref: "#/components/responses/Text"}
        4XX: {$ref: "#/components/responses/Failure"}
        5XX: {$ref: "#/components/responses/Failure"}
    post:
      operationId: contentByBody
      summary: Read any content in a file's history
      x-permission: DeltaFileContentView
      requestBody:
        required: true
        content:
          application/json: {schema: {$ref: "#/components/schemas/ContentRequest"}}
      responses: *content
  /api/v2/deltafile/annotate/{did}:
    post:
      operationId: annotate
      summary: Add annotations; a key that exists keeps its value
      x-permission: DeltaFileMetadataWrite
      parameters: &annotations
        - {$ref: "#/components/parameters/did"}
        - name: annotations
          in: query
          description: Each parameter is one annotation. The first of a repeated key wins.
          schema: {$ref: "#/components/schemas/Strings"}
      requestBody: &form
        content:
          application/x-www-form-urlencoded: {schema: {$ref: "#/components/schemas/Strings"}}
      responses:
        "200": {$ref: "#/components/responses/Success"}
        "409":
          description: The keys that it names kept other values. The rest were added.
          content:
            text/plain: {schema: {type: string}}
        4XX: {$ref: "#/components/responses/Text"}
        5XX: {$ref: "#/components/responses/Text"}
  /api/v2/deltafile/annotate/{did}/allowOverwrites:
    post:
      operationId: overwriteAnnotations
      summary: Add or replace annotations
      x-permission: DeltaFileMetadataWrite
      parameters: *annotations
      requestBody: *form
      responses:
        "200": {$ref: "#/components/responses/Success"}
        4XX: {$ref: "#/components/responses/Text"}
        5XX: {$ref: "#/components/responses/Text"}
  /api/v2/deltafile/export/{did}:
    get:
      operationId: exportOne
      summary: Export one file
      x-permission: DeltaFileExport
      parameters: [{$ref: "#/components/parameters/did"}]
      responses: &archive
        "200": {$ref: "#/components/responses/Archive"}
        4XX: {$ref: "#/components/responses/Failure"}
        5XX: {$ref: "#/components/responses/Failure"}
  /api/v2/deltafile/export/deltaFiles:
    post:
      operationId: exportMatching
      summary: Export the files that match a filter, oldest first
      x-permission: DeltaFileExport
      requestBody:
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              properties:
                filter: {$ref: "#/components/schemas/Filter"}
      responses: *archive
  /api/v2/deltafile/export/errors:
    post:
      operationId: exportErrors
      summary: Export unacknowledged errors, oldest first; 404 if there are none
      x-permission: DeltaFileExport
      requestBody:
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              properties:
                maxCount: {type: integer, minimum: 1, default: 100}
                limit: {type: integer, minimum: 1, description: Another name for maxCount.}
                acknowledge: {type: boolean, default: false, description: Acknowledge them once the whole archive is written.}
                reason: {type: string, nullable: true, description: Stored with the acknowledgement.}
      responses: *archive
  /api/v2/deltafile/import:
    post:
      operationId: import
      summary: Import an archive from deltagate or DeltaFi, keeping its DIDs and delivering nothing
      x-permission: DeltaFileImport
      requestBody:
        required: true
        content:
          "*/*": {schema: {$ref: "#/components/schemas/Bytes"}}
      responses:
        "200":
          description: The archive was whole. Single records may have been refused.
          content:
            application/json:
              schema:
                type: object
                additionalProperties: false
                required: [importedDids, errors, count, bytes]
                properties:
                  importedDids: {type: array, items: {$ref: "#/components/schemas/UUID"}}
                  errors: {type: array, items: {type: string}, description: One message for each refused record.}
                  count: {type: integer}
                  bytes: {type: integer, format: int64}
        4XX: {$ref: "#/components/responses/Failure"}
        5XX: {$ref: "#/components/responses/Failure"}
  /api/v2/deltafile/resume:
    post:
      operationId: resume
      summary: Try the failed and waiting deliveries of the matching files again now
      x-permission: DeltaFileResume
      requestBody: &action
        required: true
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              required: [filter]
              properties:
                filter: {$ref: "#/components/schemas/Filter"}
                dryRun: {type: boolean, default: false}
                reason: {type: string, description: Only for acknowledge.}
                to: {type: string, description: "Only for replay: the one sink to send to, by name, with or without its kind."}
      responses: &count
        "200":
          description: How many files were changed, or would be. An empty filter is a 400.
          content:
            application/json:
              schema:
                type: object
                additionalProperties: false
                required: [count]
                properties:
                  count: {type: integer}
                  undelivered: {type: integer, description: "Of a delete's files, those that still waited or had an unacknowledged error."}
                  skipped: {type: integer, description: "Files that a replay left out, having no content or no route."}
        4XX: {$ref: "#/components/responses/Failure"}
        5XX: {$ref: "#/components/responses/Failure"}
  /api/v2/deltafile/cancel:
    post:
      operationId: cancel
      summary: End the failed and waiting deliveries of the matching files
      x-permission: DeltaFileCancel
      requestBody: *action
      responses: *count
  /api/v2/deltafile/acknowledge:
    post:
      operationId: acknowledge
      summary: Mark the errors of the matching files as dealt with
      x-permission: DeltaFileAcknowledge
      requestBody: *action
      responses: *count
  /api/v2/deltafile/replay:
    post:
      operationId: replay
      summary: Store the matching files again under new DIDs, and route them afresh
      x-permission: DeltaFileReplay
      requestBody: *action
      responses: *count
  /api/v2/deltafile/delete:
    post:
      operationId: delete
      summary: Delete the matching files with their content, delivered or not
      x-permission: DeltaFileDelete
      requestBody: *action
      responses: *count
  /api/v2/status:
    get:
      operationId: status
      summary: Read the rates, backlog and errors of each source and sink
      x-permission: StatusView
      parameters:
        - {name: history, in: query, description: Add 60 samples of each rate over this time., schema: {type: string, enum: ["", 10m, 1h, 24h]}}
      responses:
        "200":
          description: The status. An account that is limited to some data sources sees only their share.
          content:
            application/json: {schema: {$ref: "#/components/schemas/Status"}}
        4XX: {$ref: "#/components/responses/Failure"}
        5XX: {$ref: "#/components/responses/Failure"}
  /api/v2/data-sources/{name}/pull:
    post:
      operationId: pull
      summary: Have a data source fetch now, or when its current run ends
      x-permission: DeltaFileIngress
      parameters: [{$ref: "#/components/parameters/name"}]
      responses:
        "200": {$ref: "#/components/responses/Success"}
        4XX: {$ref: "#/components/responses/Failure"}
        5XX: {$ref: "#/components/responses/Failure"}
  /api/v2/egress-sinks/{name}/files/{path}:
    get:
      operationId: sinkFile
      summary: Read a file of an EgressSink, or list a directory; not for an account that is limited to some data sources
      x-permission: DeltaFileContentView
      parameters:
        - {$ref: "#/components/parameters/name"}
        - {name: path, in: path, required: true, description: It may hold slashes., schema: {type: string}}
        - &view
          name: view
          in: query
          description: By default, a directory's listing or a file's content. An entry describes either, with a file's metadata.
          schema: {type: string, enum: [listing, content, entry]}
        - &cursor {name: cursor, in: query, description: From the previous page of a listing., schema: {type: string}}
      responses: &sinkFile
        "200":
          description: A listing in the order of the names, an entry, or the bytes.
          content:
            application/json:
              schema:
                oneOf:
                  - $ref: "#/components/schemas/SinkEntry"
                  - type: object
                    additionalProperties: false
                    required: [entries]
                    properties:
                      entries: {type: array, items: {$ref: "#/components/schemas/SinkEntry"}}
                      cursor: {type: string}
            application/octet-stream: {schema: {$ref: "#/components/schemas/Bytes"}}
        "206": {$ref: "#/components/responses/Content"}
        "416": {$ref: "#/components/responses/Text"}
        4XX: {$ref: "#/components/responses/Failure"}
        5XX: {$ref: "#/components/responses/Failure"}
  /api/v2/egress-sinks/{name}/files:
    get:
      operationId: sinkFlows
      summary: List the top directory of an EgressSink
      x-permission: DeltaFileContentView
      parameters: [{$ref: "#/components/parameters/name"}, *view, *cursor]
      responses: *sinkFile
  /api/v2/openapi.yaml:
    get:
      operationId: openapi
      summary: Read this description
      security: []
      responses:
        "200":
          description: This description.
          content:
            application/yaml: {schema: {type: object}}
        "403": {$ref: "#/components/responses/Failure"}
  /healthz:
    get:
      operationId: live
      summary: Liveness probe
      security: []
      responses: &probe
        "200": {$ref: "#/components/responses/Success"}
        "403": {$ref: "#/components/responses/Text"}
  /readyz:
    get:
      operationId: ready
      summary: Readiness probe
      security: []
      responses: *probe
components:
  securitySchemes:
    token: {type: http, scheme: bearer}
    password: {type: http, scheme: basic}
  parameters:
    did: {name: did, in: path, required: true, schema: {$ref: "#/components/schemas/UUID"}}
    name: {name: name, in: path, required: true, schema: {type: string}}
  responses:
    Success:
      description: Done.
      content:
        text/plain: {schema: {type: string}}
    Text:
      description: The reason, as text.
      headers: &failureHeaders
        Retry-After: {description: Seconds to wait; set when the disk is full and with 429 and 503., schema: {type: integer}}
      content:
        text/plain: {schema: {type: string}}
    Failure:
      description: The reason.
      headers: *failureHeaders
      content:
        application/json:
          schema:
            type: object
            additionalProperties: false
            required: [error, timestamp]
            properties:
              error: {type: string}
              timestamp: {$ref: "#/components/schemas/Time"}
    Content:
      description: The bytes, each block verified before it is sent. A failure midway breaks the connection.
      headers: &download
        Content-Disposition: {required: true, schema: {type: string, pattern: '^attachment; filename="'}}
      content:
        "*/*": {}
    Archive:
      description: A TAR in DeltaFi's format. A failure midway breaks the connection.
      headers: *download
      content:
        application/octet-stream: {schema: {$ref: "#/components/schemas/Bytes"}}
  schemas:
    Bytes: {type: string, format: binary}
    UUID: {type: string, pattern: "^[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}$"}
    Time: {type: string, format: date-time}
    Strings: {type: object, additionalProperties: {type: string}}
    Stage: {type: string, enum: [IN_FLIGHT, COMPLETE, ERROR, CANCELLED]}
    Filter:
      type: object
      description: A file must meet every condition. An absent key does not filter; an empty list matches nothing.
      additionalProperties: false
      properties:
        dids: {type: array, maxItems: 10000, items: {$ref: "#/components/schemas/UUID"}}
        dataSources: {type: array, maxItems: 10000, items: {type: string}}
        createdAfter: {$ref: "#/components/schemas/Time"}
        createdBefore: {$ref: "#/components/schemas/Time"}
        name: {type: string, description: "The whole name, or a glob with *, ? and [...]."}
        stage: {$ref: "#/components/schemas/Stage"}
        sink: {type: string, description: "A sink's name, with or without its kind."}
        errorCause: {type: string, description: "Any part of an error's message."}
        exactCause: {type: string, description: "The whole first line of an error's message, as in the status's errorGroups."}
        acknowledged: {type: boolean}
        imported: {type: boolean}
        metadata: {$ref: "#/components/schemas/Strings"}
        annotations: {$ref: "#/components/schemas/Strings"}
    DeltaFile:
      type: object
      additionalProperties: false
      required: [did, name, dataSource, mediaType, size, created, stage, metadata, annotations, content, deliveries]
      properties:
        did: {$ref: "#/components/schemas/UUID"}
        name: {type: string}
        dataSource: {type: string}
        mediaType: {type: string}
        size: {type: integer, format: int64}
        created: {$ref: "#/components/schemas/Time"}
        stage: {$ref: "#/components/schemas/Stage"}
        account: {type: string, description: Who sent or imported the file.}
        unrouted: {type: boolean, description: The file was stored but took no route.}
        imported: {$ref: "#/components/schemas/Time"}
        errorCause: {type: string}
        acknowledged: {$ref: "#/components/schemas/Time"}
        acknowledgedReason: {type: string}
        contentDeleted: {$ref: "#/components/schemas/Time"}
        replayOf: {$ref: "#/components/schemas/UUID"}
        metadata: {$ref: "#/components/schemas/Strings"}
        annotations: {$ref: "#/components/schemas/Strings"}
        content:
          type: array
          items:
            type: object
            additionalProperties: false
            required: [name, mediaType, segments]
            properties:
              name: {type: string}
              mediaType: {type: string}
              segments: {type: array, items: {$ref: "#/components/schemas/Segment"}}
        deliveries:
          type: array
          items:
            type: object
            additionalProperties: false
            required: [route, sink, sinkKind, state, attempts]
            properties:
              route: {type: string}
              sink: {type: string}
              sinkKind: {type: string, example: EgressSink}
              state: {$ref: "#/components/schemas/Stage"}
              attempts: {type: integer}
              lastAttempt: {$ref: "#/components/schemas/Time"}
              nextAttempt: {$ref: "#/components/schemas/Time"}
              lastError: {type: string, description: "The cause on the first line; details, such as an excerpt of the reply, follow."}
    Status:
      type: object
      additionalProperties: false
      required: [counted, sources, sinks, errorGroups]
      properties:
        counted: {$ref: "#/components/schemas/Time"}
        ingressOff: {type: boolean}
        store: {$ref: "#/components/schemas/Space"}
        historyStart: {$ref: "#/components/schemas/Time"}
        historyStepSeconds: {type: integer}
        sources:
          type: array
          items:
            allOf:
              - $ref: "#/components/schemas/Flow"
              - properties:
                  sinks: {type: array, items: {type: string, example: EgressSink/archive}}
                  pull:
                    type: object
                    additionalProperties: false
                    properties:
                      running: {type: boolean}
                      lastRun: {$ref: "#/components/schemas/Time"}
                      nextRun: {$ref: "#/components/schemas/Time"}
                      lastFiles: {type: integer}
                      lastError: {type: string}
        sinks:
          type: array
          items:
            allOf:
              - $ref: "#/components/schemas/Flow"
              - required: [kind]
                properties:
                  kind: {type: string, enum: [EgressSink, DataSink]}
                  nextAttempt: {$ref: "#/components/schemas/Time"}
                  space: {$ref: "#/components/schemas/Space"}
        errorGroups:
          type: array
          description: The unacknowledged errors by sink and cause, largest group first. Those of imported files have no sink.
          maxItems: 200
          items:
            type: object
            additionalProperties: false
            required: [cause, count, oldest, newest]
            properties:
              sink: {type: string}
              sinkKind: {type: string}
              cause: {type: string}
              count: {type: integer}
              oldest: {$ref: "#/components/schemas/Time"}
              newest: {$ref: "#/components/schemas/Time"}
    Flow:
      type: object
      description: A source or a sink, for all replicas together.
      required: [name, state, filesPerSecond, bytesPerSecond, backlog, errors]
      properties:
        name: {type: string}
        state: {type: string, enum: [OK, PAUSED, REFUSING, DOWN, MISSING]}
        reason: {type: string, description: Why the state is not OK.}
        filesPerSecond: {type: number, description: Over the last minute.}
        bytesPerSecond: {type: number}
        history: {type: array, items: {type: number}, description: "Files per second, oldest first."}
        backlog: {type: integer, description: Deliveries that wait.}
        oldest: {$ref: "#/components/schemas/Time"}
        errors: {type: integer, description: "Unacknowledged: a source's files, or a sink's deliveries."}
        lastError: {type: string}
    SinkEntry:
      type: object
      additionalProperties: false
      required: [name, size, modified]
      properties:
        name: {type: string}
        directory: {type: boolean}
        size: {type: integer, format: int64}
        modified: {$ref: "#/components/schemas/Time"}
        metadata: {$ref: "#/components/schemas/Strings"}
    Space:
      type: object
      additionalProperties: false
      required: [totalBytes, freeBytes]
      properties:
        totalBytes: {type: integer, format: int64}
        freeBytes: {type: integer, format: int64, description: "Room for new files, above the reserve."}
        low: {type: boolean, description: That is less than a tenth of the volume.}
    Segment:
      type: object
      required: [uuid, offset, size]
      properties:
        uuid: {$ref: "#/components/schemas/UUID"}
        offset: {type: integer, format: int64, minimum: 0}
        size: {type: integer, format: int64, minimum: 0}
        did: {$ref: "#/components/schemas/UUID"}
    ContentRequest:
      type: object
      description: >-
        With a segment: that range of one of the file's objects, under the given
        name and type. Without: the content at a place in the file's history.
      required: [did]
      properties:
        did: {$ref: "#/components/schemas/UUID"}
        segment: {$ref: "#/components/schemas/Segment"}
        name: {type: string}
        mediaType: {type: string}
        flowNumber: {type: integer, default: 0}
        actionIndex: {type: integer, nullable: true, description: "Absent for the flow's input."}
        contentIndex: {type: integer, default: 0}
        offset: {type: integer, format: int64, default: 0}
        size: {type: integer, format: int64, nullable: true, description: Absent for all that follows the offset.}

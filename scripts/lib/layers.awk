# Checks the includes of the C files given, whose paths start at the root of the checkout.

BEGIN {
    # A folder may use itself and those of earlier layers. Programs may also use each other.
    layers = split("core/base < core/table < core/config < core/write < core/sql < core/read" \
                   " < core/schedule < core/ingest core/map < core/forecast core/jobs" \
                   " < slurm sql serve orchestrator mpi_worker" \
                   " < tests bench", layer, " < ")
    for (i = 1; i <= layers; i++)
        for (j = split(layer[i], folders, " "); j > 0; j--)
            rank[folders[j]] = i
}

function folder_of(path,    parts) {
    split(path, parts, "/")
    return parts[1] == "core" ? parts[1] "/" parts[2] : parts[1]
}

function refuse(reason) {
    print FILENAME ":" FNR ": " reason
    failed = 1
}

FNR == 1 {
    own = folder_of(FILENAME)
    if (!(own in rank)) {
        refuse(own " has no place among the layers of scripts/lib/layers.awk")
        nextfile
    }
}

!/^[ \t]*#[ \t]*include/ { next }

/[<"\/]mpi\.h[>"]/ && own != "mpi_worker" { refuse("only mpi_worker/ may include mpi.h") }

/<duckdb\.h>/ && own != "sql" { refuse("only sql/ may include duckdb.h") }

/<(slurm\/.*|slurm\.h)>/ && own != "slurm" { refuse("only slurm/ may include Slurm's headers") }

/include[ \t]*"/ {
    split($0, quoted, "\"")
    used = folder_of(quoted[2])
    if (!(used in rank) || quoted[2] ~ /\.\./)
        refuse("name " quoted[2] " from the root of the checkout")
    else if (used != own && (rank[used] > rank[own] || (rank[used] == rank[own] && own ~ /^core/)))
        refuse(own " may not use " used)
}

END { exit failed }

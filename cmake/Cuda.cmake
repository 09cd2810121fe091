# Sets `result` to the CUDA architectures of this machine's GPUs, if nvcc knows them all. Left to
# itself, llama.cpp compiles for seven generations.
function(engram_find_gpus result)
    execute_process(COMMAND nvidia-smi --query-gpu=compute_cap --format=csv,noheader
        OUTPUT_VARIABLE listed RESULT_VARIABLE failure ERROR_QUIET)
    string(REPLACE "." "" listed "${listed}")
    string(REGEX MATCHALL "[0-9]+" gpus "${listed}")
    list(REMOVE_DUPLICATES gpus)

    find_program(ENGRAM_NVCC NAMES $ENV{CUDACXX} nvcc PATHS /usr/local/cuda/bin)
    execute_process(COMMAND "${ENGRAM_NVCC}" --list-gpu-arch OUTPUT_VARIABLE known ERROR_QUIET)
    foreach(gpu ${gpus})
        if(NOT known MATCHES "compute_${gpu}\n")
            set(failure TRUE)
        endif()
    endforeach()

    if(failure OR NOT gpus)
        message(WARNING "There is no GPU here that nvcc knows, so llama.cpp is built for many, "
            "which is slow. To name one, give -DCMAKE_CUDA_ARCHITECTURES: 86 for an RTX 3060.")
    else()
        list(TRANSFORM gpus APPEND -real)
        set(${result} ${gpus} PARENT_SCOPE)
    endif()
endfunction()
